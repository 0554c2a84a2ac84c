//! What a calling convention needs to know of calls, and the description of inline assembly.

use super::Type;
use super::op::Extension;
use crate::ir::CallingConvention;

/// The flattened parameters and results of a function or call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    pub params: Vec<Part>,
    pub results: Vec<Part>,
    /// Takes variadic arguments, though a call may pass none.
    pub variadic: bool,
    pub convention: CallingConvention,
}

/// One register-sized piece of a parameter or result. The pieces of a wide integer come lowest first.
///
/// An `i1` is passed as an `i32`. Results too many for registers have become a hidden `sret` parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Part {
    pub ty: Type,
    /// Which parameter of the source it is a piece of. Pieces of one array or struct share this.
    pub source: u32,
    /// Where the piece lies in its parameter, in bytes.
    pub offset: u32,
    /// The bytes that it takes there: 1 or 2 for a narrow integer or a `half`, else its type's size.
    pub size: u16,
    /// The ABI alignment, in bytes, of the scalar that starts with this piece; 1 for its later pieces.
    /// So the low half of an `i64` that was split has 8.
    pub align: u8,
    /// The parameter is an array or a struct.
    pub in_aggregate: bool,
    /// The register holds a narrow integer, extended in this way. The legalizer has done the extending.
    pub extension: Option<Extension>,
    /// The value is the address of bytes that are passed by copy. A formal parameter's is that of the copy.
    pub by_value: Option<ByValue>,
    /// The address at which the result is to be stored.
    pub sret: bool,
    pub in_register: bool,
    /// An argument that matches the `...`.
    pub variadic: bool,
    /// For a pointer, its address space.
    pub address_space: Option<u8>,
    pub vector: Option<VectorPiece>,
}

impl Part {
    /// A whole parameter of its own.
    pub fn plain(ty: Type, source: u32) -> Part {
        Part {
            ty,
            source,
            offset: 0,
            size: ty.bytes() as u16,
            align: ty.bytes().min(128) as u8,
            in_aggregate: false,
            extension: None,
            by_value: None,
            sret: false,
            in_register: false,
            variadic: false,
            address_space: None,
            vector: None,
        }
    }
}

/// The place of a part in the vector that it is a piece of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VectorPiece {
    pub index: u16,
    /// How many pieces the [`VectorLayout`] gives.
    pub count: u16,
    /// The ABI alignment of the vector, in bytes.
    pub align: u16,
    /// The layout names a type for the pieces, so they are not the lanes.
    pub is_packed: bool,
}

/// A vector type of LLVM IR.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VectorType {
    pub lanes: u32,
    pub lane_bits: u32,
    /// Whether the lanes are of any floating-point type.
    pub is_float: bool,
}

/// How a calling convention cuts up a vector: it promotes the lanes, widens the vector with undefined lanes, and
/// passes the bits in pieces, lowest first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VectorLayout {
    /// The vector after it is promoted and widened.
    pub vector: VectorType,
    /// `I32`, `I64`, `F32`, `F64` or a legal vector type. With None, each lane is passed as a scalar of its own.
    pub piece: Option<Type>,
}

impl VectorLayout {
    pub fn lane_by_lane(vector: VectorType) -> VectorLayout {
        VectorLayout { vector, piece: None }
    }
}

/// An argument that is copied: `byval`. A kernel's `byref` parameter is one too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ByValue {
    pub size: u32,
    pub align: u32,
}

/// A call, or a use of a target's intrinsic.
#[derive(Clone, Debug, Default)]
pub(crate) struct Call {
    pub signature: Signature,
    /// The intrinsic's full name, such as `llvm.hexagon.A2.addsat`. Empty for a call.
    pub intrinsic: Box<str>,
    pub effects: Effects,
    /// The callee touches nothing in this frame, and the IR allows a tail call.
    /// [`Function::is_tail_call`](super::Function::is_tail_call) also checks the position.
    pub may_be_tail: bool,
    /// The IR says `musttail`: at every optimization level, the call becomes a jump or the function is refused.
    pub must_be_tail: bool,
    /// The text of an intrinsic's metadata operand, such as the register that `llvm.read_register` names.
    pub metadata: Box<str>,
    /// The size of the `elementtype` of an intrinsic's pointer operand, or 0.
    pub element_bytes: u32,
}

/// What a call or an intrinsic may do besides giving results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effects {
    /// Nothing: it can be moved, shared or dropped.
    None,
    /// It reads memory, or depends on which threads run it: it can only be dropped.
    Reads,
    #[default]
    Any,
}

/// A piece of inline assembly.
#[derive(Clone, Debug)]
pub(crate) struct InlineAsm {
    /// In LLVM's notation: `$0` and `${0:H}` are operands, and `$$` is a dollar sign.
    pub text: String,
    /// The operands, numbered as in the text.
    pub operands: Vec<AsmOperand>,
    /// Register names without their braces; also `memory` and `cc`.
    pub clobbers: Vec<String>,
}

/// An operand of inline assembly. Outputs take the node's results, and inputs its operands, in order.
#[derive(Clone, Debug)]
pub(crate) struct AsmOperand {
    pub role: AsmRole,
    /// Such as `r`, `i`, `m` or `{r0}`, without `=`, `&` and `*`.
    pub constraint: String,
    /// How many results or operands it takes: two for an `i64` that was split, or one for each piece of a tuple.
    pub parts: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AsmRole {
    Output {
        early_clobber: bool,
    },
    Input,
    /// An input in the register of the output with this number.
    Tied(u8),
    /// The address of memory that is read or written. It takes an operand, as an input does.
    Memory,
}
