//! The hazard checker.
