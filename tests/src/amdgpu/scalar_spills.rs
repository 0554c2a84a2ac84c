//! More uniform values than the SGPRs and the lanes of the spare VGPRs hold together.

use std::fmt::Write;

use anyhow::Result;
use backlit_core::OptLevel;

use super::{GFX942, GFX1100, GFX1100_WAVE64, compile, hazards, wave};
use crate::execute::machine::Scratch;

const VALUES: usize = 640;
const ARGUMENT: u32 = 0x1234_5679;

/// Makes a chain of values for all lanes, and reads it backwards in the odd lanes alone.
fn program(lanes: usize) -> String {
    let attributes = format!(r#""amdgpu-num-vgpr"="8" "target-features"="+wavefrontsize{lanes}""#);
    let mut ir = format!("define i32 @f(i32 inreg %v0, i32 %lane) {attributes} {{\nentry:\n");
    for nth in 0..VALUES {
        writeln!(ir, "  %v{} = mul i32 %v{nth}, %v0", nth + 1).unwrap();
    }
    writeln!(ir, "  %is.odd = trunc i32 %lane to i1\n  br i1 %is.odd, label %odd, label %end\nodd:").unwrap();
    writeln!(ir, "  %s{VALUES} = xor i32 %lane, %v{VALUES}").unwrap();
    for nth in (0..VALUES).rev() {
        writeln!(ir, "  %m{nth} = mul i32 %s{}, %v{nth}\n  %s{nth} = xor i32 %m{nth}, %lane", nth + 1).unwrap();
    }
    writeln!(ir, "  br label %end\nend:\n  %some = phi i32 [ %s0, %odd ], [ %lane, %entry ]").unwrap();
    ir + &format!("  %all = add i32 %some, %v{VALUES}\n  ret i32 %all\n}}\n")
}

fn expected(lane: u32) -> u32 {
    let value = |nth: usize| ARGUMENT.wrapping_pow(nth as u32 + 1);
    let of_odd = (0..VALUES).rev().fold(lane ^ value(VALUES), |sum, nth| sum.wrapping_mul(value(nth)) ^ lane);
    value(VALUES).wrapping_add(if lane % 2 == 1 { of_odd } else { lane })
}

#[test]
fn sgprs_that_find_no_lane_pass_through_memory() -> Result<()> {
    for gpu in [GFX1100, GFX1100_WAVE64, GFX942] {
        let (ir, scratch) = (program(gpu.lanes), Scratch::new()?);
        let assembly = compile(&ir, &gpu.options(OptLevel::O2))?.output;
        assert!(assembly.contains("v_writelane_b32") && assembly.contains(", exec_lo, 0"), "{gpu:?}");
        let found = wave::run(&assembly, gpu.lanes, ARGUMENT)?;
        assert_eq!(found, (0..gpu.lanes as u32).map(expected).collect::<Vec<_>>(), "{gpu:?}");
        gpu.link(&scratch, &assembly)?;
        hazards::check(&scratch, gpu, &ir)?;
    }
    Ok(())
}
