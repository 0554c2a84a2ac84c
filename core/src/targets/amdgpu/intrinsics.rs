//! The `llvm.amdgcn` intrinsics that can be compiled.

use cranelift_entity::PrimaryMap;

use super::abi::Input;
use super::gpu::space;
use super::isa::op::*;
use crate::lir::{CallId, Effects, Function};
use crate::mir::Opcode;

/// What an intrinsic is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Builtin {
    Input(Input),
    /// The upper half of the flat addresses of an address space.
    Aperture(u32),
    /// One vector instruction, for a first operand of 32 bits and, if there is one, of 64.
    Vector(Opcode, Option<Opcode>),
    /// The same, with a result that depends on the lane.
    CountLanes(Opcode),
    Permute(Opcode),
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
pub(super) struct Buffer {
    pub action: BufferAction,
    /// It takes an index besides the offset.
    pub is_structured: bool,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum BufferAction {
    Load,
    ScalarLoad,
    Store,
    /// With the operation's part of the opcode's name.
    Atomic(&'static str),
}

/// What says how the data is converted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Raw,
    Descriptor,
    Operand,
}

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
        let atomic = || {
            let operation = rest.strip_prefix("buffer.atomic.")?.split('.').next()?;
            let known =
                ["SWAP", "CMPSWAP", "ADD", "SUB", "SMIN", "UMIN", "SMAX", "UMAX", "AND", "OR", "XOR", "INC", "DEC"];
            let known = known.into_iter().find(|known| known.eq_ignore_ascii_case(operation));
            Some((BufferAction::Atomic(known.or((operation == "fadd").then_some("ADD_F32"))?), Format::Raw))
        };
        let plain =
            forms.into_iter().find(|(stem, ..)| has_stem(rest, stem)).map(|(_, action, format)| (action, format));
        let (action, format) = plain.or_else(atomic)?;
        Some(Buffer { action, is_structured: addressing == "struct", format })
    }
}

pub(super) const PREFIX: &str = "llvm.amdgcn.";

/// Those with a hyphen are our own: no input can name them without quotes.
const NAMED: &[(&str, Builtin)] = &[
    ("workitem.id.x", Builtin::Input(Input::WorkItem(0))),
    ("workitem.id.y", Builtin::Input(Input::WorkItem(1))),
    ("workitem.id.z", Builtin::Input(Input::WorkItem(2))),
    ("workgroup.id.x", Builtin::Input(Input::Workgroup(0))),
    ("workgroup.id.y", Builtin::Input(Input::Workgroup(1))),
    ("workgroup.id.z", Builtin::Input(Input::Workgroup(2))),
    ("dispatch.ptr", Builtin::Input(Input::DispatchPacket)),
    ("queue.ptr", Builtin::Input(Input::Queue)),
    ("kernarg.segment.ptr", Builtin::Input(Input::Arguments)),
    ("implicitarg.ptr", Builtin::Input(Input::HiddenArguments)),
    ("kernarg-with-hidden", Builtin::Input(Input::HiddenArguments)),
    ("dispatch.id", Builtin::Input(Input::DispatchId)),
    ("shared-base", Builtin::Aperture(space::LOCAL)),
    ("private-base", Builtin::Aperture(space::PRIVATE)),
    ("rcp-iflag", Builtin::Vector(V_RCP_IFLAG_F32_e64, None)),
    ("rcp", Builtin::Vector(V_RCP_F32_e64, Some(V_RCP_F64_e64))),
    ("rsq", Builtin::Vector(V_RSQ_F32_e64, Some(V_RSQ_F64_e64))),
    ("sqrt", Builtin::Vector(V_SQRT_F32_e64, Some(V_SQRT_F64_e64))),
    ("exp2", Builtin::Vector(V_EXP_F32_e64, None)),
    ("log", Builtin::Vector(V_LOG_F32_e64, None)),
    ("sin", Builtin::Vector(V_SIN_F32_e64, None)),
    ("cos", Builtin::Vector(V_COS_F32_e64, None)),
    ("fract", Builtin::Vector(V_FRACT_F32_e64, Some(V_FRACT_F64_e64))),
    ("frexp.mant", Builtin::Vector(V_FREXP_MANT_F32_e64, Some(V_FREXP_MANT_F64_e64))),
    ("frexp.exp", Builtin::Vector(V_FREXP_EXP_I32_F32_e64, Some(V_FREXP_EXP_I32_F64_e64))),
    ("fmed3", Builtin::Vector(V_MED3_F32_e64, None)),
    ("mul.u24", Builtin::Vector(V_MUL_U32_U24_e64, None)),
    ("mul.i24", Builtin::Vector(V_MUL_I32_I24_e64, None)),
    ("ubfe", Builtin::Vector(V_BFE_U32_e64, None)),
    ("sbfe", Builtin::Vector(V_BFE_I32_e64, None)),
    ("perm", Builtin::Vector(V_PERM_B32_e64, None)),
    ("sad.u8", Builtin::Vector(V_SAD_U8_e64, None)),
    ("mbcnt.lo", Builtin::CountLanes(V_MBCNT_LO_U32_B32_e64)),
    ("mbcnt.hi", Builtin::CountLanes(V_MBCNT_HI_U32_B32_e64)),
    ("ds.bpermute", Builtin::Permute(DS_BPERMUTE_B32)),
    ("ds.permute", Builtin::Permute(DS_PERMUTE_B32)),
    ("readfirstlane", Builtin::ReadFirstLane),
    ("readlane", Builtin::ReadLane),
    ("ballot", Builtin::Ballot),
    ("s.barrier", Builtin::Plain(S_BARRIER)),
    ("wave.barrier", Builtin::Plain(WAVE_BARRIER)),
    ("sched.barrier", Builtin::Plain(SCHED_BARRIER)),
    ("s.sleep", Builtin::Plain(S_SLEEP)),
    ("s.setprio", Builtin::Plain(S_SETPRIO)),
    ("s.waitcnt", Builtin::Plain(S_WAITCNT)),
    ("wavefrontsize", Builtin::WavefrontSize),
    ("is.shared", Builtin::IsInSpace(space::LOCAL)),
    ("is.private", Builtin::IsInSpace(space::PRIVATE)),
    ("make.buffer.rsrc", Builtin::MakeDescriptor),
];

/// Whether `name` is `stem` followed by types, such as `.v4f32.p8`.
fn has_stem(name: &str, stem: &str) -> bool {
    let is_type = |word: &str| word.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    name.strip_prefix(stem).is_some_and(|rest| {
        rest.is_empty() || rest.strip_prefix('.').is_some_and(|types| types.split('.').all(is_type))
    })
}

/// What each call of a function is, if it is an intrinsic.
pub(super) type Builtins = PrimaryMap<CallId, Option<Builtin>>;

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        let name = name.strip_prefix(PREFIX)?;
        NAMED
            .iter()
            .find(|(stem, _)| has_stem(name, stem))
            .map(|&(_, builtin)| builtin)
            .or_else(|| Buffer::named(name).map(Builtin::Buffer))
    }

    pub fn all_in(func: &Function) -> Builtins {
        func.calls.values().map(|call| Builtin::named(&call.intrinsic)).collect()
    }

    pub fn effects(self) -> Effects {
        use Builtin::*;
        match self {
            Buffer(buffer) if buffer.is_scalar() => Effects::Reads,
            // A buffer load may be volatile, which only its operands say.
            Plain(_) | Buffer(_) => Effects::Any,
            Permute(_) | ReadFirstLane | ReadLane | Ballot => Effects::Reads,
            _ => Effects::None,
        }
    }
}
