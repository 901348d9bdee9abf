//! The checks, which judge final code whoever made it. Nothing here may import `passes`.

pub mod waits;
