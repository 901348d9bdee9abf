//! The hunt: generate, check, group and reduce.
