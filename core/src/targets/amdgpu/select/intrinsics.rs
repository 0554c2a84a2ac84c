//! The `llvm.amdgcn` intrinsics that can be compiled.

use cranelift_entity::PrimaryMap;

use crate::lir::{CallId, Effects, Function};
use crate::mir::Opcode;
use crate::targets::amdgpu::abi::PreloadedValue;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::isa::AtomicOp;
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::matrix::Family;

/// What an intrinsic is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Intrinsic {
    Preloaded(PreloadedValue),
    /// The upper half of the flat addresses of an address space.
    Aperture(u32),
    /// One vector instruction, for a first operand of 32 bits and, if there is one, of 64.
    Vector(Opcode, Option<Opcode>),
    /// The same, with a result that depends on the lane.
    CountLanes(Opcode),
    Permute(Opcode),
    /// `v_permlane16` or `v_permlanex16`.
    PermuteRows(Opcode),
    /// A move between lanes by DPP. With `has_old`, the first operand gives the lanes that get nothing their value.
    Dpp {
        has_old: bool,
    },
    Swizzle,
    /// `v_permlane64_b32`, which exchanges the halves of a wave.
    SwapHalves,
    WriteLane,
    InverseBallot,
    Dot(Dot),
    /// From one byte of a dword to an `f32`, or from two to a pair, in one of gfx942's formats of 8 bits.
    FromFp8(Opcode),
    /// From two `f32` to one half of a dword.
    ToFp8(Opcode),
    /// A scalar instruction that reads a clock or a hardware register. Its operands are constants.
    ReadState(Opcode),
    ReadFirstLane,
    ReadLane,
    Ballot,
    /// One instruction without results, whose operands are constants.
    Plain(Opcode),
    Buffer(Buffer),
    Matrix(Family),
    // The pass `amdgpu-lower-intrinsics` replaces those below.
    WavefrontSize,
    IsInSpace(u32),
    MakeDescriptor,
    AlignByte,
    /// The ballot of a comparison of integers.
    CompareLanes,
}

/// The dot product of the elements of two dwords, plus a third operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dot {
    Float(Opcode),
    /// Its sum has 16 bits, as its elements do.
    Narrow(Opcode),
    Integer {
        bits: u8,
        is_signed: bool,
    },
    /// Operands say which factors are signed.
    Mixed {
        bits: u8,
    },
}

/// An access through a buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Buffer {
    pub action: BufferAction,
    /// It takes an index besides the offset.
    pub is_structured: bool,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BufferAction {
    Load,
    ScalarLoad,
    Store,
    Atomic(AtomicOp),
}

/// What says how the data is converted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Raw,
    Descriptor,
    Operand,
}

#[rustfmt::skip]
const BUFFER_ATOMICS: [(&str, AtomicOp); 14] = {
    use AtomicOp::*;
    [("swap", Swap), ("cmpswap", CompareSwap), ("add", Add), ("sub", Sub), ("smin", SMin), ("umin", UMin),
     ("smax", SMax), ("umax", UMax), ("and", And), ("or", Or), ("xor", Xor), ("inc", Inc), ("dec", Dec), ("fadd", FAdd)]
};

impl Buffer {
    pub fn is_scalar(self) -> bool {
        self.action == BufferAction::ScalarLoad
    }

    fn named(name: &str) -> Option<Buffer> {
        if has_stem(name, "s.buffer.load") {
            return Some(Buffer { action: BufferAction::ScalarLoad, is_structured: false, format: Format::Raw });
        }
        let (addressing, rest) = name.split_once('.').filter(|(first, _)| matches!(*first, "raw" | "struct"))?;
        let rest = rest.strip_prefix("ptr.").unwrap_or(rest);
        let forms = [
            ("buffer.load", BufferAction::Load, Format::Raw),
            ("buffer.store", BufferAction::Store, Format::Raw),
            ("buffer.load.format", BufferAction::Load, Format::Descriptor),
            ("buffer.store.format", BufferAction::Store, Format::Descriptor),
            ("tbuffer.load", BufferAction::Load, Format::Operand),
            ("tbuffer.store", BufferAction::Store, Format::Operand),
        ];
        let (action, format) = match rest.strip_prefix("buffer.atomic.") {
            Some(operation) => {
                let &(_, operation) = BUFFER_ATOMICS.iter().find(|(stem, _)| has_stem(operation, stem))?;
                (BufferAction::Atomic(operation), Format::Raw)
            }
            None => {
                let (_, action, format) = forms.into_iter().find(|(stem, ..)| has_stem(rest, stem))?;
                (action, format)
            }
        };
        Some(Buffer { action, is_structured: addressing == "struct", format })
    }
}

pub(crate) const PREFIX: &str = "llvm.amdgcn.";

/// Those with a hyphen are our own: no input can name them without quotes.
const NAMED: &[(&str, Intrinsic)] = &[
    ("workitem.id.x", Intrinsic::Preloaded(PreloadedValue::WorkitemId(0))),
    ("workitem.id.y", Intrinsic::Preloaded(PreloadedValue::WorkitemId(1))),
    ("workitem.id.z", Intrinsic::Preloaded(PreloadedValue::WorkitemId(2))),
    ("workgroup.id.x", Intrinsic::Preloaded(PreloadedValue::WorkgroupId(0))),
    ("workgroup.id.y", Intrinsic::Preloaded(PreloadedValue::WorkgroupId(1))),
    ("workgroup.id.z", Intrinsic::Preloaded(PreloadedValue::WorkgroupId(2))),
    ("dispatch.ptr", Intrinsic::Preloaded(PreloadedValue::DispatchPtr)),
    ("queue.ptr", Intrinsic::Preloaded(PreloadedValue::QueuePtr)),
    ("kernarg.segment.ptr", Intrinsic::Preloaded(PreloadedValue::KernargSegmentPtr)),
    ("implicitarg.ptr", Intrinsic::Preloaded(PreloadedValue::ImplicitArgPtr)),
    ("kernarg-with-hidden", Intrinsic::Preloaded(PreloadedValue::ImplicitArgPtr)),
    ("dispatch.id", Intrinsic::Preloaded(PreloadedValue::DispatchId)),
    ("shared-base", Intrinsic::Aperture(space::LOCAL)),
    ("private-base", Intrinsic::Aperture(space::PRIVATE)),
    ("rcp-iflag", Intrinsic::Vector(V_RCP_IFLAG_F32_e64, None)),
    ("rcp", Intrinsic::Vector(V_RCP_F32_e64, Some(V_RCP_F64_e64))),
    ("rsq", Intrinsic::Vector(V_RSQ_F32_e64, Some(V_RSQ_F64_e64))),
    ("sqrt", Intrinsic::Vector(V_SQRT_F32_e64, Some(V_SQRT_F64_e64))),
    ("exp2", Intrinsic::Vector(V_EXP_F32_e64, None)),
    ("log", Intrinsic::Vector(V_LOG_F32_e64, None)),
    ("sin", Intrinsic::Vector(V_SIN_F32_e64, None)),
    ("cos", Intrinsic::Vector(V_COS_F32_e64, None)),
    ("fract", Intrinsic::Vector(V_FRACT_F32_e64, Some(V_FRACT_F64_e64))),
    ("frexp.mant", Intrinsic::Vector(V_FREXP_MANT_F32_e64, Some(V_FREXP_MANT_F64_e64))),
    ("frexp.exp", Intrinsic::Vector(V_FREXP_EXP_I32_F32_e64, Some(V_FREXP_EXP_I32_F64_e64))),
    ("fmed3", Intrinsic::Vector(V_MED3_F32_e64, None)),
    ("mul.u24", Intrinsic::Vector(V_MUL_U32_U24_e64, None)),
    ("mul.i24", Intrinsic::Vector(V_MUL_I32_I24_e64, None)),
    ("ubfe", Intrinsic::Vector(V_BFE_U32_e64, None)),
    ("sbfe", Intrinsic::Vector(V_BFE_I32_e64, None)),
    ("perm", Intrinsic::Vector(V_PERM_B32_e64, None)),
    ("sad.u8", Intrinsic::Vector(V_SAD_U8_e64, None)),
    ("sad.hi.u8", Intrinsic::Vector(V_SAD_HI_U8_e64, None)),
    ("sad.u16", Intrinsic::Vector(V_SAD_U16_e64, None)),
    ("msad.u8", Intrinsic::Vector(V_MSAD_U8_e64, None)),
    ("lerp", Intrinsic::Vector(V_LERP_U8_e64, None)),
    ("cvt.pkrtz", Intrinsic::Vector(V_CVT_PKRTZ_F16_F32_e64, None)),
    ("cvt.pknorm.i16", Intrinsic::Vector(V_CVT_PKNORM_I16_F32_e64, None)),
    ("cvt.pknorm.u16", Intrinsic::Vector(V_CVT_PKNORM_U16_F32_e64, None)),
    ("cvt.pk.i16", Intrinsic::Vector(V_CVT_PK_I16_I32_e64, None)),
    ("cvt.pk.u16", Intrinsic::Vector(V_CVT_PK_U16_U32_e64, None)),
    ("cvt.pk.u8.f32", Intrinsic::Vector(V_CVT_PK_U8_F32_e64, None)),
    ("mbcnt.lo", Intrinsic::CountLanes(V_MBCNT_LO_U32_B32_e64)),
    ("mbcnt.hi", Intrinsic::CountLanes(V_MBCNT_HI_U32_B32_e64)),
    ("ds.bpermute", Intrinsic::Permute(DS_BPERMUTE_B32)),
    ("ds.permute", Intrinsic::Permute(DS_PERMUTE_B32)),
    ("permlane16", Intrinsic::PermuteRows(V_PERMLANE16_B32_e64)),
    ("permlanex16", Intrinsic::PermuteRows(V_PERMLANEX16_B32_e64)),
    ("update.dpp", Intrinsic::Dpp { has_old: true }),
    ("mov.dpp", Intrinsic::Dpp { has_old: false }),
    ("ds.swizzle", Intrinsic::Swizzle),
    ("permlane64", Intrinsic::SwapHalves),
    ("writelane", Intrinsic::WriteLane),
    ("inverse.ballot", Intrinsic::InverseBallot),
    ("fdot2.f32.bf16", Intrinsic::Dot(Dot::Float(V_DOT2_F32_BF16))),
    ("fdot2.f16.f16", Intrinsic::Dot(Dot::Narrow(V_DOT2_F16_F16_fake16_e64))),
    ("fdot2.bf16.bf16", Intrinsic::Dot(Dot::Narrow(V_DOT2_BF16_BF16_fake16_e64))),
    ("fdot2", Intrinsic::Dot(Dot::Float(V_DOT2_F32_F16))),
    ("sdot2", Intrinsic::Dot(Dot::Integer { bits: 16, is_signed: true })),
    ("udot2", Intrinsic::Dot(Dot::Integer { bits: 16, is_signed: false })),
    ("sdot4", Intrinsic::Dot(Dot::Integer { bits: 8, is_signed: true })),
    ("udot4", Intrinsic::Dot(Dot::Integer { bits: 8, is_signed: false })),
    ("sudot4", Intrinsic::Dot(Dot::Mixed { bits: 8 })),
    ("sdot8", Intrinsic::Dot(Dot::Integer { bits: 4, is_signed: true })),
    ("udot8", Intrinsic::Dot(Dot::Integer { bits: 4, is_signed: false })),
    ("sudot8", Intrinsic::Dot(Dot::Mixed { bits: 4 })),
    ("cvt.f32.fp8", Intrinsic::FromFp8(V_CVT_F32_FP8_sdwa)),
    ("cvt.f32.bf8", Intrinsic::FromFp8(V_CVT_F32_BF8_sdwa)),
    ("cvt.pk.f32.fp8", Intrinsic::FromFp8(V_CVT_PK_F32_FP8_sdwa)),
    ("cvt.pk.f32.bf8", Intrinsic::FromFp8(V_CVT_PK_F32_BF8_sdwa)),
    ("cvt.pk.fp8.f32", Intrinsic::ToFp8(V_CVT_PK_FP8_F32_e64)),
    ("cvt.pk.bf8.f32", Intrinsic::ToFp8(V_CVT_PK_BF8_F32_e64)),
    ("s.memtime", Intrinsic::ReadState(S_MEMTIME)),
    ("s.memrealtime", Intrinsic::ReadState(S_MEMREALTIME)),
    ("s.getreg", Intrinsic::ReadState(S_GETREG_B32)),
    ("readfirstlane", Intrinsic::ReadFirstLane),
    ("readlane", Intrinsic::ReadLane),
    ("ballot", Intrinsic::Ballot),
    ("s.barrier", Intrinsic::Plain(S_BARRIER)),
    ("wave.barrier", Intrinsic::Plain(WAVE_BARRIER)),
    ("sched.barrier", Intrinsic::Plain(SCHED_BARRIER)),
    ("sched.group.barrier", Intrinsic::Plain(SCHED_GROUP_BARRIER)),
    ("iglp.opt", Intrinsic::Plain(IGLP_OPT)),
    ("s.nop", Intrinsic::Plain(S_NOP)),
    ("s.sleep", Intrinsic::Plain(S_SLEEP)),
    ("s.setprio", Intrinsic::Plain(S_SETPRIO)),
    ("s.waitcnt", Intrinsic::Plain(S_WAITCNT)),
    ("wavefrontsize", Intrinsic::WavefrontSize),
    ("is.shared", Intrinsic::IsInSpace(space::LOCAL)),
    ("is.private", Intrinsic::IsInSpace(space::PRIVATE)),
    ("make.buffer.rsrc", Intrinsic::MakeDescriptor),
    ("alignbyte", Intrinsic::AlignByte),
    ("icmp", Intrinsic::CompareLanes),
];

/// Whether `name` is `stem` followed by types, such as `.v4f32.p8`.
fn has_stem(name: &str, stem: &str) -> bool {
    let is_type = |word: &str| word == "bf16" || word.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    name.strip_prefix(stem).is_some_and(|rest| {
        rest.is_empty() || rest.strip_prefix('.').is_some_and(|types| types.split('.').all(is_type))
    })
}

/// What each call of a function is, if it is an intrinsic.
pub(crate) type Intrinsics = PrimaryMap<CallId, Option<Intrinsic>>;

impl Intrinsic {
    pub fn named(name: &str) -> Option<Intrinsic> {
        let name = name.strip_prefix(PREFIX)?;
        NAMED
            .iter()
            .find(|(stem, _)| has_stem(name, stem))
            .map(|&(_, intrinsic)| intrinsic)
            .or_else(|| Buffer::named(name).map(Intrinsic::Buffer))
            .or_else(|| Family::of_intrinsic(name).map(Intrinsic::Matrix))
    }

    pub fn all_in(func: &Function) -> Intrinsics {
        func.calls.values().map(|call| Intrinsic::named(&call.intrinsic)).collect()
    }

    pub fn effects(self) -> Effects {
        use Intrinsic::*;
        match self {
            Buffer(buffer) if buffer.is_scalar() => Effects::Reads,
            // A buffer load may be volatile, which only its operands say.
            Plain(_) | ReadState(_) | Buffer(_) => Effects::Any,
            Permute(_) | PermuteRows(_) | Dpp { .. } | ReadFirstLane | ReadLane | Ballot | Matrix(_) => Effects::Reads,
            Swizzle | SwapHalves | WriteLane | InverseBallot | CompareLanes => Effects::Reads,
            _ => Effects::None,
        }
    }
}
