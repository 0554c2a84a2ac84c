//! The `llvm.amdgcn` intrinsics that can be compiled.

use cranelift_entity::PrimaryMap;

use crate::lir::{CallId, Effects, Function};
use crate::mir::Opcode;
use crate::targets::amdgpu::abi::PreloadedValue;
use crate::targets::amdgpu::abi::space;
use crate::targets::amdgpu::isa::AtomicOp;
use crate::targets::amdgpu::isa::op::*;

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
    /// The dot product of four bytes with four others, plus a dword. With None, operands say which are signed.
    Dot4 {
        is_signed: Option<bool>,
    },
    ReadFirstLane,
    ReadLane,
    Ballot,
    /// One instruction without results, whose operands are constants.
    Plain(Opcode),
    Buffer(Buffer),
    // The pass `amdgpu-lower-intrinsics` replaces those below.
    WavefrontSize,
    IsInSpace(u32),
    MakeDescriptor,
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
    ("mbcnt.lo", Intrinsic::CountLanes(V_MBCNT_LO_U32_B32_e64)),
    ("mbcnt.hi", Intrinsic::CountLanes(V_MBCNT_HI_U32_B32_e64)),
    ("ds.bpermute", Intrinsic::Permute(DS_BPERMUTE_B32)),
    ("ds.permute", Intrinsic::Permute(DS_PERMUTE_B32)),
    ("permlane16", Intrinsic::PermuteRows(V_PERMLANE16_B32_e64)),
    ("permlanex16", Intrinsic::PermuteRows(V_PERMLANEX16_B32_e64)),
    ("update.dpp", Intrinsic::Dpp { has_old: true }),
    ("mov.dpp", Intrinsic::Dpp { has_old: false }),
    ("sdot4", Intrinsic::Dot4 { is_signed: Some(true) }),
    ("udot4", Intrinsic::Dot4 { is_signed: Some(false) }),
    ("sudot4", Intrinsic::Dot4 { is_signed: None }),
    ("readfirstlane", Intrinsic::ReadFirstLane),
    ("readlane", Intrinsic::ReadLane),
    ("ballot", Intrinsic::Ballot),
    ("s.barrier", Intrinsic::Plain(S_BARRIER)),
    ("wave.barrier", Intrinsic::Plain(WAVE_BARRIER)),
    ("sched.barrier", Intrinsic::Plain(SCHED_BARRIER)),
    ("s.sleep", Intrinsic::Plain(S_SLEEP)),
    ("s.setprio", Intrinsic::Plain(S_SETPRIO)),
    ("s.waitcnt", Intrinsic::Plain(S_WAITCNT)),
    ("wavefrontsize", Intrinsic::WavefrontSize),
    ("is.shared", Intrinsic::IsInSpace(space::LOCAL)),
    ("is.private", Intrinsic::IsInSpace(space::PRIVATE)),
    ("make.buffer.rsrc", Intrinsic::MakeDescriptor),
];

/// Whether `name` is `stem` followed by types, such as `.v4f32.p8`.
fn has_stem(name: &str, stem: &str) -> bool {
    let is_type = |dword: &str| dword.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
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
    }

    pub fn all_in(func: &Function) -> Intrinsics {
        func.calls.values().map(|call| Intrinsic::named(&call.intrinsic)).collect()
    }

    pub fn effects(self) -> Effects {
        use Intrinsic::*;
        match self {
            Buffer(buffer) if buffer.is_scalar() => Effects::Reads,
            // A buffer load may be volatile, which only its operands say.
            Plain(_) | Buffer(_) => Effects::Any,
            Permute(_) | PermuteRows(_) | Dpp { .. } | ReadFirstLane | ReadLane | Ballot => Effects::Reads,
            _ => Effects::None,
        }
    }
}
