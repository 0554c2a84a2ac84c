//! What a target tells the legalizer and the optimizations about itself.

use std::any::Any;

use super::{Effects, Op, Part, Signature, Type, VectorLayout, VectorType};
use crate::ir::CallingConvention;
use crate::mir::MemAccess;

/// A subtarget, as the legalizer and the passes on legal IR see it.
pub(crate) trait TargetLowering: Any {
    fn properties(&self) -> &TargetProperties;

    /// How to do `op`, whose first operand has type `operand`, to give `result`.
    ///
    /// Every target must select these itself, and is not asked: the leaves, `Materialize`, `Phi`, calls, terminators,
    /// loads, stores, fences, the frame operations, `Pair`, `Low`, `High`, `Bitcast`; on `i1` `And`, `Or`, `Xor`; on
    /// `i32` `Add`, `Sub`, `Mul`, `And`, `Or`, `Xor`, the shifts, `Cmp`, `Select`, and the extensions from `i1`.
    /// Without `i64`, the operations on it that are not routines are expanded, but `SMulWide` and `UMulWide` can be
    /// native; those that [take words](Op::takes_words) are used only if they are native.
    /// An expanded `FCmp` uses only `EQ`, `GT`, `GE` and `UNORDERED`. An expanded atomic uses `LoadLinked` and
    /// `StoreConditional` if they are native, and `CompareSwap` if not.
    fn action(&self, op: Op, result: Type, operand: Type) -> Action;

    /// Whether the constant can be the right operand of `op` at no cost. `Op::Store` asks about the stored value.
    fn is_free_immediate(&self, op: Op, ty: Type, value: i64) -> bool;

    /// Whether one instruction holds a value to the range of a type of so many bits.
    fn can_saturate(&self, _ty: Type, _bits: u32, _is_signed: bool) -> bool {
        false
    }

    /// Whether converting this type of float to a word holds the result to its range, and gives zero for a NaN.
    fn has_saturating_conversion(&self, _from: Type) -> bool {
        false
    }

    /// Whether a `float` that is only copied from memory to memory is better loaded as an integer.
    fn copies_floats_as_integers(&self) -> bool {
        false
    }

    /// Whether an access to `size` bytes can add `offset` to its base register at no cost.
    fn is_free_offset(&self, ty: Type, size: u32, offset: i64) -> bool;

    /// Whether an access can add an index register, shifted left by `shift`, to its base register.
    fn is_free_index(&self, ty: Type, size: u32, shift: u32) -> bool;

    /// Whether an access is shorter with a small offset that is not negative.
    fn prefers_positive_offsets(&self) -> bool {
        false
    }

    /// The widest atomic access that needs no call.
    fn max_atomic_bytes(&self) -> u32 {
        8
    }

    /// Whether `LoadStep` and `StoreStep` exist for this access and step. `None` is a step in a register.
    fn has_post_increment(&self, _ty: Type, _size: u32, _step: Option<i64>) -> bool {
        false
    }

    /// How many of [`TargetProperties::registers`] a call leaves as they are.
    fn callee_saved_count(&self) -> u32 {
        self.properties().registers / 2
    }

    /// The machine pass that merges accesses of a word or more, if there is one. Remarks refer to it.
    fn later_merging_pass(&self) -> Option<&'static str> {
        None
    }

    /// Whether a machine pass gives the reason for every pair of accesses that stays apart, so that `merge-accesses`
    /// need not.
    fn explains_unmerged_accesses(&self) -> bool {
        false
    }

    /// Whether there are no floating-point registers. Floats are then moved, merged and passed as integers, and
    /// `action` must give a routine or an expansion for every operation on them. Only a target without `i64` may say
    /// so.
    fn has_soft_float(&self) -> bool {
        false
    }

    /// Whether a call with this signature passes and returns floats as their bits, in integer registers.
    fn passes_floats_as_integers(&self, _signature: &Signature) -> bool {
        false
    }

    /// Whether instructions run together in packets.
    fn has_packets(&self) -> bool {
        false
    }

    /// The function that copies `size` bytes, if that is known, between addresses with this alignment.
    fn copy_routine(&self, _size: Option<u64>, _align: u32) -> &'static str {
        "memcpy"
    }

    /// The width of an address in registers: 32 or 64, or more for a descriptor that only intrinsics use.
    fn pointer_bits(&self, _space: u32) -> u32 {
        32
    }

    /// The address space of stack slots.
    fn stack_space(&self) -> u32 {
        0
    }

    /// Whether an address means the same in both spaces. If not, a cast between them is `Op::CastSpace`.
    fn shares_addresses(&self, _from: u32, _to: u32) -> bool {
        true
    }

    /// Whether results are returned in registers. If not, they go through a hidden `sret` parameter.
    fn can_lower_return(&self, results: &[Part]) -> bool {
        let properties = self.properties();
        let has_own_register = |part: &&Part| part.ty.is_float() && properties.float_results > 0;
        let sizes = results.iter().filter(|part| !has_own_register(part)).map(|part| part.ty.bytes());
        let bytes = sizes.fold(0, |used: u32, size| used.next_multiple_of(size) + size);
        bytes <= properties.result_bytes
            && results.iter().filter(has_own_register).count() as u32 <= properties.float_results
    }

    /// The legal type that holds a vector: the type itself, a shorter one if it is split, or a longer one if it is
    /// widened. Its lanes are the same. With None, each lane is a scalar of its own.
    ///
    /// `action` is asked about vectors only at legal types. The selector must take their constants, phis and bitcasts,
    /// and `Concat`, `LowLanes` and `HighLanes` from one legal type to another. Without `i64`, lanes of 32 bits need
    /// `ExtractLane` and `InsertLane`.
    fn vector_register_type(&self, _ty: Type) -> Option<Type> {
        None
    }

    /// Whether the target makes this access to a vector of a legal type. It may cover only the lowest lanes.
    fn is_whole_vector_access(&self, ty: Type, access: &MemAccess) -> bool {
        access.size == ty.bytes() && access.align >= access.size
    }

    /// What a vector of a legal type takes, if it does not lie in general registers. Masks have a file of their own.
    fn vector_registers(&self, _ty: Type) -> Option<RegisterNeed> {
        None
    }

    /// How a vector is passed and returned. An error says why it cannot be.
    fn vector_layout(&self, vector: VectorType, _convention: CallingConvention) -> Result<VectorLayout, &'static str> {
        Ok(VectorLayout::lane_by_lane(vector))
    }

    /// Whether a `va_list` is more than a pointer, because a variadic function saves its argument registers. The
    /// selector then gets `llvm.va_start` and `llvm.va_copy`, and for a `va_arg` the intrinsic
    /// `llvm.va_arg(list, size, alignment)`, which gives the argument's address.
    fn has_register_save_area(&self) -> bool {
        false
    }

    /// Whether the target's own intrinsics take and give each vector as one value. If not, they and inline assembly
    /// take it in the pieces of [`TargetLowering::operand_layout`].
    fn intrinsics_take_whole_vectors(&self) -> bool {
        true
    }

    /// How a vector is cut up for an intrinsic that does not take it whole.
    fn operand_layout(&self, vector: VectorType) -> VectorLayout {
        VectorLayout::lane_by_lane(vector)
    }

    /// Says why one of the target's own intrinsics cannot be used in this function.
    fn check_intrinsic(&self, _name: &str) -> Result<(), String> {
        Ok(())
    }

    /// What one of the target's own intrinsics does, or `None` if it cannot be compiled.
    fn intrinsic(&self, _name: &str) -> Option<Effects> {
        None
    }
}

/// The subtarget as its own target knows it.
pub(crate) fn downcast<S: TargetLowering>(subtarget: &dyn TargetLowering) -> &S {
    (subtarget as &dyn Any).downcast_ref().expect("a target's passes run only with its own subtarget")
}

/// How many registers of a file a value takes, and how many that file has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterNeed {
    pub taken: u32,
    pub available: u32,
}

/// How a target does an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// The selector handles it.
    Native,
    /// In terms of simpler operations. `FRem`, `Math`, `Sqrt` and `Fma` become calls of the C library.
    Expand,
    /// A call of this function, with the operation's operands.
    Routine(&'static str),
    /// A routine that takes and gives floats in integer registers. For a comparison it gives 0 or 1.
    IntegerRoutine(&'static str),
    /// A routine that returns a quotient and then a remainder.
    DivRemRoutine(&'static str),
}

/// The properties of a target that need no computing.
#[derive(Clone, Debug)]
pub(crate) struct TargetProperties {
    /// Whether `i64` values live in registers. If not, none is left for the selector.
    pub has_i64: bool,
    /// Whether calls of the C library can be made. If not, `memcpy` and its kin become loops.
    pub has_library: bool,
    pub has_jump_tables: bool,
    /// Whether integer accesses of up to 4 bytes work at any address. Others are split as their alignment requires.
    pub unaligned_words: bool,
    /// The alignment that an access of 8 bytes needs.
    pub double_word_align: u32,
    /// The most stores that a `memcpy`, `memmove` or `memset` of constant size is turned into.
    pub inline_stores: u32,
    /// The same, in a function that is optimized for size.
    pub inline_stores_for_size: u32,
    /// The most bytes of integers that are returned in registers.
    pub result_bytes: u32,
    /// The most floats that are returned in registers of their own. With 0 they count as integers.
    pub float_results: u32,
    pub stack_align: u32,
    /// How many 32-bit values fit in registers.
    pub registers: u32,
    /// How deep hardware loops can nest.
    pub hardware_loops: u8,
    /// How many operations it pays to run needlessly, to save a branch.
    pub speculation_budget: u32,
}
