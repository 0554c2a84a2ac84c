//! OpenCL's built-in functions give the values that its specification asks for.
//!
//! clang leaves the calls alone, and Backlit folds what it expands them to. So a function that returns the call must
//! compile to the same code as one that returns the value.

use std::fmt::Write;

use anyhow::{Result, ensure};
use backlit_core::OptLevel;

use super::{GFX90A, compile, functions};
use crate::execute::machine::Scratch;

/// The type, the call and the lanes of its value.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str)] = &[
    // Two lanes of 16 bits share a register.
    ("short2", "max((short2)(-1, 5), (short2)(3, -7))", "3, 5"),
    ("ushort4", "min((ushort4)(1, 60000, 9, 4), (ushort4)(40000, 2, 8, 5))", "1, 2, 8, 4"),
    ("short4", "clamp((short4)(-9, 9, 1, -1), (short)-2, (short)3)", "-2, 3, 1, -1"),
    ("ushort2", "abs((short2)(-3, -32768))", "3, 32768"),
    ("short2", "convert_short2((int2)(-2, 0x10003))", "-2, 3"),
    ("int3", "convert_int3((short3)(-2, 3, -4))", "-2, 3, -4"),
    ("short4", "convert_short4((char4)(-2, 3, -4, 5))", "-2, 3, -4, 5"),
    ("float2", "convert_float2((ushort2)(65535, 1))", "65535.f, 1.f"),
    ("short2", "convert_short2((float2)(-2.7f, 3.7f))", "-2, 3"),

    ("int4", "convert_int4(convert_uchar4_sat((int4)(-1, 256, 7, 255)))", "0, 255, 7, 255"),
    ("int4", "convert_int4(convert_char4_sat((uint4)(0xffffffff, 128, 127, 0)))", "127, 127, 127, 0"),
    ("int4", "convert_int4(convert_uchar4_sat((float4)(-3.f, 1e20f, 7.9f, NAN)))", "0, 255, 7, 0"),
    ("short2", "convert_short2_sat((double2)(-1e9, 1e9))", "-32768, 32767"),
    ("int2", "convert_int2_sat((long2)(-0x100000000, 0x80000000))", "INT_MIN, INT_MAX"),
    ("ulong2", "convert_ulong2_sat((int2)(-5, 5))", "0, 5"),
    ("long", "convert_long_sat(ULONG_MAX)", "LONG_MAX"),

    ("int4", "convert_int4(add_sat((uchar4)(200, 1, 255, 0), (uchar4)(100, 2, 255, 0)))", "255, 3, 255, 0"),
    ("ushort2", "sub_sat((ushort2)(1, 9), (ushort2)(2, 4))", "0, 5"),
    ("short2", "sub_sat((short2)(-32000, 32000), (short2)(1000, -1000))", "-32768, 32767"),
    ("uint2", "hadd((uint2)(UINT_MAX, 1), (uint2)(UINT_MAX - 1, 2))", "UINT_MAX - 1, 1"),
    ("int2", "rhadd((int2)(INT_MAX, -1), (int2)(INT_MAX - 1, -2))", "INT_MAX, -1"),

    // A scalar is true if it is not zero, and a lane if it is negative.
    ("int", "select(1, 2, 4)", "2"),
    ("float2", "select((float2)(1.f), (float2)(2.f), (int2)(4, INT_MIN))", "1.f, 2.f"),
    ("ushort2", "select((ushort2)(1), (ushort2)(2), (ushort2)(0x8000, 0x7fff))", "2, 1"),
    ("uint", "bitselect(0x1234u, 0xabcdu, 0x0ff0u)", "0x1bc4"),
    ("int", "isnan(NAN)", "1"),
    ("int4", "isnan((float4)(NAN, INFINITY, 0.f, -1.f))", "-1, 0, 0, 0"),
    ("int4", "isinf((float4)(NAN, -INFINITY, 0.f, MAXFLOAT))", "0, -1, 0, 0"),
    ("long2", "isfinite((double2)(NAN, 1e300))", "0, -1"),
    ("int", "any((short3)(1, 2, -3))", "1"),
    ("int", "any((int2)(1, 2))", "0"),
    ("int", "all((short3)(-1, -2, -3))", "1"),
    ("int", "all((char4)(-1, -2, 3, -4))", "0"),

    ("float4", "cross((float4)(1.f, 2.f, 3.f, 9.f), (float4)(4.f, 5.f, 7.f, 9.f))", "-1.f, 5.f, -3.f, 0.f"),
    ("float", "degrees(M_PI_F)", "180.f"),
];

#[test]
fn calls_on_constants_give_their_values() -> Result<()> {
    let (scratch, mut source) = (Scratch::new()?, String::new());
    for (index, (ty, call, lanes)) in CASES.iter().enumerate() {
        writeln!(source, "{ty} call{index}(void) {{ return {call}; }}")?;
        writeln!(source, "{ty} value{index}(void) {{ return ({ty})({lanes}); }}")?;
    }
    scratch.write("cases.cl", &source)?;
    let ir = GFX90A.clang(&scratch, "cases.cl".as_ref(), "-O1")?;
    let output = compile(&ir, &GFX90A.options(OptLevel::O2))?.output;
    let code = functions(&output);
    for (index, (_, call, _)) in CASES.iter().enumerate() {
        let [got, wanted] = ["call", "value"].map(|name| &code[&*format!("{name}{index}")]);
        ensure!(got == wanted, "`{call}` gives {got:?} instead of {wanted:?}");
    }
    Ok(())
}
