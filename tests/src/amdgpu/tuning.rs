//! The numbers that a kernel is tuned by, and what the scheduler does to them.

use anyhow::{Context, Result, ensure};
use backlit_core::report::RegisterPressure;
use backlit_core::{OptLevel, Report, Stages};

use super::{GFX90A, GFX942, GFX1100, Gpu, compile};
use crate::execute::machine::Scratch;

fn with_pressure(ir: &str, function: &str) -> Result<Report> {
    let mut options = GFX1100.options(OptLevel::O2);
    options.stages = Stages::Function(function.to_owned());
    compile(ir, &options)
}

fn vgprs(report: &Report) -> Result<&RegisterPressure> {
    report.pressure.iter().find(|pressure| pressure.file == "VGPRs").context("no pressure")
}

fn amount(report: &Report, name: &str) -> u64 {
    report.functions[0].resources.iter().find(|resource| resource.name == name).map_or(0, |resource| resource.amount)
}

#[test]
fn the_peak_lists_its_values_with_their_lines() -> Result<()> {
    let ir = "define void @other() {
          ret void
        }
        define void @copy(ptr addrspace(1) %p) {
          %wide = load volatile i64, ptr addrspace(1) %p
          %narrow = load volatile i32, ptr addrspace(1) %p
          store volatile i64 %wide, ptr addrspace(1) %p
          store volatile i32 %narrow, ptr addrspace(1) %p
          ret void
        }";
    assert!(compile(ir, &GFX1100.options(OptLevel::O2))?.pressure.is_empty());
    let report = with_pressure(ir, "copy")?;
    assert!(report.pressure.iter().all(|pressure| pressure.function == "copy"));
    let (pressure, lines) = (vgprs(&report)?, report.output.lines().collect::<Vec<_>>());
    assert_eq!((pressure.live[0], pressure.peak, pressure.live.last()), (2, 5, Some(&0)));
    assert_eq!(pressure.live[(pressure.peak_line - pressure.output_line) as usize], 5);
    assert!(lines[pressure.output_line as usize + pressure.live.len() - 2].contains("s_setpc_b64"));
    let mut values: Vec<_> = pressure.values.iter().map(|value| (value.line, value.count)).collect();
    values.sort_unstable();
    assert_eq!(values, [(0, 2), (5, 2), (6, 1)]);
    for value in pressure.values.iter().filter(|value| value.line != 0) {
        assert!(lines[value.output_line as usize - 1].contains(&format!(" {}, ", value.registers)));
    }
    Ok(())
}

/// The wave runs both sides, so the second write to the result seems to make the first one dead.
#[test]
fn pressure_follows_the_path_of_one_lane() -> Result<()> {
    let ir = "define i32 @f(ptr addrspace(3) %p, i32 %x) {
          %is_small = icmp ult i32 %x, 9
          br i1 %is_small, label %left, label %right
        left:
          %a = load volatile i32, ptr addrspace(3) %p
          br label %done
        right:
          %b = load volatile i32, ptr addrspace(3) %p, align 4
          %c = mul i32 %b, %b
          br label %done
        done:
          %result = phi i32 [ %a, %left ], [ %c, %right ]
          ret i32 %result
        }";
    let report = with_pressure(ir, "f")?;
    let pressure = vgprs(&report)?;
    let lines = report.output.lines().skip(pressure.output_line as usize - 1);
    for (line, &live) in lines.zip(&pressure.live).skip_while(|(line, _)| !line.contains("ds_load")) {
        assert_eq!(live, 1, "{line}");
    }
    Ok(())
}

#[test]
fn pairs_and_inline_assembly_have_lines_too() -> Result<()> {
    let ir = r#"define <3 x float> @f(float %x, float %y) {
          %a = fmul float %x, %x
          %b = fadd float %y, %y
          %c = call float asm sideeffect "v_mov_b32 $0, 0", "=v"()
          %one = insertelement <3 x float> poison, float %a, i32 0
          %two = insertelement <3 x float> %one, float %b, i32 1
          %all = insertelement <3 x float> %two, float %c, i32 2
          ret <3 x float> %all
        }"#;
    let report = with_pressure(ir, "f")?;
    let lines: Vec<&str> = report.output.lines().collect();
    let writer = |line: u32| lines[(line as usize).saturating_sub(1)].split_whitespace().next();
    let writers: Vec<_> = vgprs(&report)?.values.iter().filter_map(|value| writer(value.output_line)).collect();
    assert_eq!(writers, ["v_dual_mul_f32", "v_dual_mul_f32", "v_mov_b32"], "{}", report.output);
    Ok(())
}

/// A kernel that combines rows of `lanes` floats, two by two and then all, and reserves some LDS.
fn rows(count: usize, lanes: usize, lds_bytes: usize) -> String {
    let ty = format!("<{lanes} x float>");
    let mut ir = format!(
        "@shared = addrspace(3) global [{lds_bytes} x i8] poison
        define amdgpu_kernel void @rows(ptr addrspace(1) %data) \"amdgpu-flat-work-group-size\"=\"1,256\" {{
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %base = getelementptr {ty}, ptr addrspace(1) %data, i32 %id
        %sum0 = load {ty}, ptr addrspace(1) %base
        store i8 0, ptr addrspace(3) @shared\n"
    );
    for row in 0..count {
        ir += &format!("%at{row} = getelementptr {ty}, ptr addrspace(1) %base, i32 {}\n", 3 * row + 2);
        ir += &format!("%row{row} = load {ty}, ptr addrspace(1) %at{row}\n");
    }
    for row in 0..count {
        ir += &format!("%product{row} = fmul {ty} %row{row}, %row{}\n", (7 * row + 5) % count);
        ir += &format!("%sum{} = fadd {ty} %sum{row}, %product{row}\n", row + 1);
    }
    ir + &format!("store {ty} %sum{count}, ptr addrspace(1) %base\nret void\n}}")
}

#[test]
fn scheduling_never_costs_a_wave() -> Result<()> {
    let mut gains = 0;
    for (count, lanes) in [(12, 4), (15, 4), (19, 3), (23, 4), (30, 3), (31, 2), (40, 4), (61, 1), (93, 1)] {
        for gpu in [GFX1100, GFX90A] {
            let (ir, mut options) = (rows(count, lanes, 4), gpu.options(OptLevel::O2));
            let with = amount(&compile(&ir, &options)?, "waves per SIMD");
            options.disable_pass.push("machine-scheduler".to_owned());
            let without = amount(&compile(&ir, &options)?, "waves per SIMD");
            ensure!(with >= without, "{count} rows of {lanes} on {gpu:?}: {with} waves instead of {without}");
            gains += usize::from(with > without);
        }
    }
    ensure!(gains >= 6, "only {gains} kernels gain a wave");
    Ok(())
}

/// The comments count the same bytes as the assembler, and agree with the report.
#[test]
fn comments_give_the_resources() -> Result<()> {
    let check = |gpu: Gpu, lds_bytes, limit: Option<&str>| -> Result<()> {
        let (report, scratch) = (compile(&rows(8, 4, lds_bytes), &gpu.options(OptLevel::O2))?, Scratch::new()?);
        gpu.link(&scratch, &report.output)?;
        let symbols = scratch.call("llvm-nm-22", ["-S", "-t", "d", "code.o"])?;
        let size = symbols.lines().find(|line| line.ends_with(" rows")).and_then(|line| line.split(' ').nth(1));
        for comment in [
            format!("codeLenInByte = {}", size.context("no size")?.parse::<u32>()?),
            format!("NumVgprs: {}", amount(&report, "VGPRs")),
            format!("TotalNumSgprs: {}", amount(&report, "SGPRs")),
            format!("Occupancy: {}", amount(&report, "waves per SIMD")),
            format!("OccupancyLimit: {}", limit.unwrap_or("none")),
        ] {
            ensure!(report.output.contains(&format!("\n; {comment}\n")), "no `{comment}` in\n{}", report.output);
        }
        assert_eq!(report.functions[0].occupancy_limit.as_deref(), limit);
        Ok(())
    };
    check(GFX1100, 4, None)?;
    check(GFX942, 32768, Some("LDS bytes"))
}
