//! Generic MIR for functions that SelectionDAG compiles.
