//! Runtimes, providers and the doctor.
