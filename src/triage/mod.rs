//! What a patch or an upgrade changed, and whether it is safe.
