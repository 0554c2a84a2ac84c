//! The packets of compiled code, which the report takes from the machine code and not from its text.

use backlit_core::{CompileOptions, Report};

use super::check;

const PIPELINED: &str = include_str!("../../files/hexagon/pipeliner.ll");

fn compile(source: &str) -> Report {
    let mut options = CompileOptions::default();
    (options.packets, options.remarks, options.verify) = (true, true, true);
    backlit_core::compile(source, &options).unwrap()
}

#[test]
fn they_are_those_that_the_checker_finds_in_the_output() {
    let sources = [
        PIPELINED,
        include_str!("../../files/hexagon/new-values.ll"),
        include_str!("../../files/hexagon/position-independent.ll"),
        include_str!("../../files/hexagon/guaranteed-tail-calls.ll"),
    ];
    for source in sources {
        let report = compile(source);
        assert!(!report.packets.is_empty());
        let mut read = check(&report.output).packets;
        // The checker does not tell the labels of data from those of the code that follows.
        for packet in &mut read {
            packet.labels.retain(|label| !label.starts_with(".LJTI"));
        }
        assert_eq!(report.packets, read);
    }
}

#[test]
fn inline_assembly_is_shown_at_its_lines() {
    let report =
        compile("define void @f() {\n  call void asm sideeffect \"{ r0 = #1\\0Ar1 = #2 }\", \"\"()\n  ret void\n}");
    let lines: Vec<&str> = report.output.lines().collect();
    assert_eq!(report.packets.iter().map(|packet| packet.instructions.len()).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(report.packets[0].labels, ["f"]);
    for instruction in report.packets.iter().flat_map(|packet| &packet.instructions) {
        assert!(lines[instruction.line as usize - 1].contains(&instruction.text), "{instruction:?}");
    }
}

#[test]
fn the_remark_on_a_loop_counts_its_packets_and_sits_at_its_end() {
    let report = compile(PIPELINED);
    let mut loops = 0;
    for (last, end) in report.packets.iter().enumerate().filter(|(_, packet)| !packet.ends_loops.is_empty()) {
        let first = report.packets[..=last].iter().rposition(|packet| !packet.labels.is_empty()).unwrap();
        let body = &report.packets[first..=last];
        let instructions: usize = body.iter().map(|packet| packet.instructions.len()).sum();
        let at_end = |pass| {
            report.remarks.iter().find(|remark| remark.pass == pass && remark.output_line == end.end_line).unwrap()
        };
        let numbers: Vec<usize> =
            at_end("hexagon-packetizer").message.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert_eq!(numbers, [body.len(), instructions]);
        assert!(at_end("pipeliner").message.contains("pipelined"));
        loops += 1;
    }
    assert_eq!(loops, 3);
}
