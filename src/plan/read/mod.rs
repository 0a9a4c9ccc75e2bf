//! Reads pipelines, ours and the peers', into plans.
