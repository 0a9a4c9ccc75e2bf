//! Turns a pack into a plan.
