//! The lane evaluator.
