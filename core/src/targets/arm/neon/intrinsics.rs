//! The intrinsics `llvm.arm.neon.*`. This is their table; [`calls`](super::calls) lowers them.

use crate::lir::{Effects, LaneType, Type};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::subtarget::Features;

pub(in crate::targets::arm) const NO_INSTRUCTION: &str = "no NEON instruction takes operands of these types and values";

/// How an intrinsic's arguments become operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Plain,
    /// The first is in the result's register.
    Accumulating,
    /// The last has counts, and they go right if they are negative. These instructions take a constant one.
    Shift {
        left: &'static str,
        right: &'static str,
    },
    /// The last is the number of fractional bits.
    FixedPoint,
    /// The last has the indices, and those before it are the table.
    Lookup,
}

/// The name, the instruction's stem and kind of lanes, and its shape. Float lanes are always of kind `f`.
pub(super) type Row = (&'static str, &'static str, &'static str, Shape);

pub(super) const fn shift(left: &'static str, right: &'static str) -> Shape {
    Shape::Shift { left, right }
}

/// A name that ends in `*` stands for two, with `s` and with `u`.
#[rustfmt::skip]
const NEON: &[Row] = {
    use Shape::*;
    &[
        ("vhadd*", "vhadd", "", Plain), ("vrhadd*", "vrhadd", "", Plain), ("vhsub*", "vhsub", "", Plain),
        ("vraddhn", "vraddhn", "i", Plain), ("vrsubhn", "vrsubhn", "i", Plain),
        ("vmulp", "vmul", "p", Plain), ("vmullp", "vmull", "p", Plain), ("vmull*", "vmull", "", Plain),
        ("vqdmulh", "vqdmulh", "s", Plain), ("vqrdmulh", "vqrdmulh", "s", Plain), ("vqdmull", "vqdmull", "s", Plain),
        ("vmax*", "vmax", "", Plain), ("vmin*", "vmin", "", Plain), ("vabd*", "vabd", "", Plain),
        ("vpadd", "vpadd", "i", Plain), ("vpaddl*", "vpaddl", "", Plain), ("vpadal*", "vpadal", "", Accumulating),
        ("vpmax*", "vpmax", "", Plain), ("vpmin*", "vpmin", "", Plain),
        ("vrecpe", "vrecpe", "u", Plain), ("vrsqrte", "vrsqrte", "u", Plain),
        ("vrecps", "vrecps", "f", Plain), ("vrsqrts", "vrsqrts", "f", Plain),
        ("vacge", "vacge", "f", Plain), ("vacgt", "vacgt", "f", Plain),
        ("vabs", "vabs", "s", Plain), ("vqabs", "vqabs", "s", Plain), ("vqneg", "vqneg", "s", Plain), ("vcls", "vcls", "s", Plain),
        ("vqmovnsu", "vqmovun", "s", Plain), ("vqmovn*", "vqmovn", "", Plain),
        ("vshift*", "vshl", "", shift("vshl", "vshr")), ("vrshift*", "vrshl", "", shift("vshl", "vrshr")),
        ("vqshift*", "vqshl", "", shift("vqshl", "vshr")), ("vqrshift*", "vqrshl", "", shift("vqshl", "vrshr")),
        ("vqshiftsu", "", "s", shift("vqshlu", "")), ("vshiftins", "", "", shift("vsli", "vsri")),
        ("vrshiftn", "", "i", shift("", "vrshrn")),
        ("vqshiftn*", "", "", shift("", "vqshrn")), ("vqshiftnsu", "", "s", shift("", "vqshrun")),
        ("vqrshiftn*", "", "", shift("", "vqrshrn")), ("vqrshiftnsu", "", "s", shift("", "vqrshrun")),
        ("vcvtfp2fxs", "vcvt.s32", "f", FixedPoint), ("vcvtfp2fxu", "vcvt.u32", "f", FixedPoint),
        ("vcvtfxs2fp", "vcvt.f32", "s", FixedPoint), ("vcvtfxu2fp", "vcvt.f32", "u", FixedPoint),
        ("vtbl1", "vtbl", "", Lookup), ("vtbl2", "vtbl", "", Lookup), ("vtbl3", "vtbl", "", Lookup), ("vtbl4", "vtbl", "", Lookup),
        ("vtbx1", "vtbx", "", Lookup), ("vtbx2", "vtbx", "", Lookup), ("vtbx3", "vtbx", "", Lookup), ("vtbx4", "vtbx", "", Lookup),
        ("vbsl", "vbsl", "", Accumulating),
    ]
};

const HALF_PRECISION: &[Row] =
    &[("vcvtfp2hf", "vcvt.f16", "f", Shape::Plain), ("vcvthf2fp", "vcvt.f32", "f", Shape::Plain)];

#[rustfmt::skip]
const ARMV8: &[Row] = {
    use Shape::*;
    &[
        ("vmaxnm", "vmaxnm", "f", Plain), ("vminnm", "vminnm", "f", Plain),
        ("vcvtas", "vcvta.s32", "f", Plain), ("vcvtau", "vcvta.u32", "f", Plain),
        ("vcvtns", "vcvtn.s32", "f", Plain), ("vcvtnu", "vcvtn.u32", "f", Plain),
        ("vcvtps", "vcvtp.s32", "f", Plain), ("vcvtpu", "vcvtp.u32", "f", Plain),
        ("vcvtms", "vcvtm.s32", "f", Plain), ("vcvtmu", "vcvtm.u32", "f", Plain),
    ]
};

#[rustfmt::skip]
const CRYPTO: &[Row] = {
    use Shape::*;
    &[
        ("aesd", "aesd", "", Accumulating), ("aese", "aese", "", Accumulating),
        ("aesimc", "aesimc", "", Plain), ("aesmc", "aesmc", "", Plain),
        ("sha1c", "sha1c", "", Accumulating), ("sha1m", "sha1m", "", Accumulating), ("sha1p", "sha1p", "", Accumulating),
        ("sha1h", "sha1h", "", Plain), ("sha1su0", "sha1su0", "", Accumulating), ("sha1su1", "sha1su1", "", Accumulating),
        ("sha256h", "sha256h", "", Accumulating), ("sha256h2", "sha256h2", "", Accumulating),
        ("sha256su0", "sha256su0", "", Accumulating), ("sha256su1", "sha256su1", "", Accumulating),
    ]
};

const DOT_PRODUCT: &[Row] = &[("sdot", "vsdot", "s", Shape::Accumulating), ("udot", "vudot", "u", Shape::Accumulating)];

pub(super) struct Extension {
    feature: Features,
    name: &'static str,
    rows: &'static [Row],
}

const EXTENSIONS: &[Extension] = &[
    Extension { feature: Features::NEON, name: "NEON", rows: NEON },
    Extension { feature: Features::FP16, name: "the feature `+fp16`", rows: HALF_PRECISION },
    Extension { feature: Features::V8, name: "ARMv8", rows: ARMV8 },
    Extension { feature: Features::CRYPTO, name: "the feature `+crypto`", rows: CRYPTO },
    Extension { feature: Features::DOT_PRODUCT, name: "the feature `+dotprod`", rows: DOT_PRODUCT },
];

/// `vhadds` of `llvm.arm.neon.vhadds.v8i8`.
pub(super) fn own_name(intrinsic: &str) -> Option<&str> {
    intrinsic.strip_prefix("llvm.arm.neon.")?.split('.').next()
}

pub(super) fn find(name: &str) -> Option<(&'static Extension, Row)> {
    let named = |&row: &Row| {
        let (own, stem, _, shape) = row;
        match own.strip_suffix('*') {
            Some(start) => ["s", "u"]
                .into_iter()
                .find(|&kind| name.strip_prefix(start) == Some(kind))
                .map(|kind| (own, stem, kind, shape)),
            None => (own == name).then_some(row),
        }
    };
    EXTENSIONS.iter().find_map(|extension| Some((extension, extension.rows.iter().find_map(named)?)))
}

/// What an intrinsic of NEON does, if it can be compiled.
pub(in crate::targets::arm) fn effects_of_intrinsic(intrinsic: &str) -> Option<Effects> {
    match Structure::named(intrinsic) {
        Some(access) => Some(if access.loads { Effects::Reads } else { Effects::Any }),
        None => find(own_name(intrinsic)?).map(|_| Effects::None),
    }
}

/// Says what the function lacks for an intrinsic of NEON.
pub(in crate::targets::arm) fn check_intrinsic(intrinsic: &str, subtarget: &ArmSubtarget) -> Result<(), String> {
    let Some(name) = own_name(intrinsic) else { return Ok(()) };
    match find(name) {
        _ if super::register_type(subtarget, Type::vector(LaneType::I8, 8)).is_none() => {
            Err("it needs NEON: the feature `+neon`".to_owned())
        }
        Some((extension, _)) if !subtarget.has(extension.feature) => Err(format!("it needs {}", extension.name)),
        _ => Ok(()),
    }
}

/// A load or a store of several vectors.
#[derive(Clone, Copy)]
pub(in crate::targets::arm) struct Structure {
    pub loads: bool,
    pub vectors: u32,
    pub kind: StructureKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::targets::arm) enum StructureKind {
    /// Each vector has one field of all records.
    Interleaved,
    /// The vectors lie one after the other.
    Consecutive,
    /// One record, in one lane.
    Lane,
    /// One record, in every lane.
    Duplicate,
}

impl Structure {
    pub fn named(intrinsic: &str) -> Option<Structure> {
        let name = own_name(intrinsic)?;
        let (loads, rest) =
            name.strip_prefix("vld").map(|rest| (true, rest)).or(name.strip_prefix("vst").map(|rest| (false, rest)))?;
        let (count, kind) = match *rest.as_bytes() {
            [count @ b'1'..=b'4'] => (count, StructureKind::Interleaved),
            [b'1', b'x', count @ b'2'..=b'4'] => (count, StructureKind::Consecutive),
            [count @ b'2'..=b'4', b'l', b'a', b'n', b'e'] => (count, StructureKind::Lane),
            [count @ b'2'..=b'4', b'd', b'u', b'p'] if loads => (count, StructureKind::Duplicate),
            _ => return None,
        };
        Some(Structure { loads, vectors: (count - b'0').into(), kind })
    }
}
