//! Recording, compacting and reviewing memory.
