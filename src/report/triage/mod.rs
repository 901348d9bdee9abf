//! The formats of a triage, and the wording that they share.
