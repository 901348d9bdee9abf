//! Random programs aimed at what the passes get wrong.
