//! Evaluates selected MIR, to tell whether it computes the right values.

pub mod lanes;
