//! LLVM's numbers for the address spaces.

pub(crate) const FLAT: u32 = 0;
pub(crate) const GLOBAL: u32 = 1;
/// The global data share, which few programs use.
pub(crate) const REGION: u32 = 2;
/// The local data share, LDS.
pub(crate) const LOCAL: u32 = 3;
pub(crate) const CONSTANT: u32 = 4;
/// Each work-item's stack, or scratch.
pub(crate) const PRIVATE: u32 = 5;
pub(crate) const CONSTANT_32_BIT: u32 = 6;
pub(crate) const BUFFER_FAT_POINTER: u32 = 7;
pub(crate) const BUFFER_RESOURCE: u32 = 8;
pub(crate) const BUFFER_STRIDED_POINTER: u32 = 9;

/// Whether an address of one space can name the same byte as an address of the other.
pub(crate) fn overlap(first: u32, second: u32) -> bool {
    let is_apart = |space| matches!(space, REGION | LOCAL | PRIVATE);
    first == second || first == FLAT || second == FLAT || !(is_apart(first) || is_apart(second))
}
