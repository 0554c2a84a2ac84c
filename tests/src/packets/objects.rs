//! Objects are what llvm-mc makes of the same text, and their listings assemble to them again.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use backlit_core::report::{FieldKind, InputKind};
use backlit_core::{CheckOptions, CompileOptions, Object, Report, Target, is_machine_code};
use backlit_isa::Opcode;
use backlit_isa::hexagon::{self, Attrs, ISA, class};

use super::against_llvm::random_packets;
use super::{Random, codes, options};
use crate::filetest::{files_under, for_each};

fn try_assemble(source: &str, cpu: &str) -> Object {
    let mut options = CompileOptions::default();
    (options.target, options.cpu, options.packets) = (Some(Target::Hexagon), Some(cpu.to_owned()), true);
    backlit_core::assemble(source, &options).unwrap()
}

fn assemble(source: &str, cpu: &str) -> Vec<u8> {
    let object = try_assemble(source, cpu);
    assert!(!object.report.has_errors(), "{:.2000}", format!("{:#?}", object.report.diagnostics));
    object.bytes
}

fn disassemble(bytes: &[u8]) -> Report {
    let mut options = CheckOptions::default();
    options.packets = false;
    backlit_core::disassemble(bytes, &options).unwrap()
}

/// Runs a tool on a file, and gives the file that it writes. Tests that run at once give different names.
fn through(tool: &str, flags: &[&str], input: &[u8], name: &str) -> Vec<u8> {
    let path = |extension| Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("objects-{name}.{extension}"));
    fs::write(path("in"), input).unwrap();
    let done = Command::new(tool).args(flags).arg(path("in")).arg("-o").arg(path("out")).output().unwrap();
    assert!(done.status.success(), "{tool}: {:.2000}", String::from_utf8_lossy(&done.stderr));
    fs::read(path("out")).unwrap()
}

fn llvm_mc(source: &str, cpu: &str, name: &str) -> Vec<u8> {
    let version = cpu.trim_start_matches("hexagon").trim_end_matches('t');
    let features =
        format!("-mattr=+hvx{version},+hvx-length128b{}", if version >= "v68" { ",+hvx-ieee-fp" } else { "" });
    through(
        "llvm-mc-22",
        &["-triple=hexagon", "-filetype=obj", &format!("-mcpu={cpu}"), &features],
        source.as_bytes(),
        name,
    )
}

/// The statements of a listing, without what an assembler may choose: the order within a packet, and of the symbols.
fn statements(object: &[u8]) -> Vec<Vec<String>> {
    let report = disassemble(object);
    assert_eq!(codes(&report), [""; 0], "{:?}", report.diagnostics);
    let (mut all, mut open) = (Vec::new(), Vec::new());
    let mut is_unwind_table = false;
    for line in report.output.lines().map(|line| line.split("//").next().unwrap().trim()) {
        is_unwind_table = line.contains(".eh_frame") || is_unwind_table && !line.is_empty();
        if is_unwind_table || line.is_empty() {
            continue;
        }
        open.extend(line.split(['{', '}']).map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned));
        if line.contains('}') {
            open.sort();
            all.push(std::mem::take(&mut open));
        }
    }
    open.sort();
    all.push(open);
    all
}

fn assert_same(ours: &[u8], theirs: &[u8]) {
    let (ours, theirs) = (statements(ours), statements(theirs));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours.len(), theirs.len());
}

#[test]
fn random_packets_are_encoded_as_by_llvm_mc() {
    for (seed, cpu) in [(2, "hexagonv69"), (4, "hexagonv81")] {
        let all = random_packets(seed);
        let report = backlit_core::check(&all, &options(cpu)).unwrap();
        let mut lines: Vec<&str> = all.lines().collect();
        for diagnostic in report.diagnostics.iter().filter(|found| found.code == "mis-encoded") {
            lines[diagnostic.range.line as usize - 1] = "";
        }
        // llvm-mc takes this alias on cores that lack what it stands for, and loses raw operands in a duplex.
        let is_fit = |text: &str| !(text.contains("vdmpyw") || text.contains(":raw") && text.contains("alloc"));
        let legal = report.packets.iter().filter(|packet| packet.legal && is_fit(lines[packet.line as usize - 1]));
        let source: String = legal.map(|packet| format!("{}\n", lines[packet.line as usize - 1])).collect();
        let ours = assemble(&source, cpu);
        assert_same(&ours, &llvm_mc(&source, cpu, cpu));
        assert_same(&assemble(&disassemble(&ours).output, cpu), &ours);
    }
}

const DIRECTIVES: &str = r#"
	.file "all.s"
	.set SIZE, end - start
	.globl start, far
	.type start,@function
start:	{ r0 = #SIZE_OF_TABLE; r9 = ##table+4; call elsewhere@PLT }
	{ loop0(1f,#3); r10.h = #HI(table) }
	.falign
1:	{ r8 = memw(r1+##x@GOT) }:endloop0
	{ p0 = cmp.eq(r0,#0); if (p0.new) jump:nt .Lbeyond }
	{ if (p1) jump:nt elsewhere }
	{ r8 = add(pc,##elsewhere@PCREL); r9 = add(r9,##counter@TPREL) }
	.p2align 11
	.p2align 4
.Lbeyond:
	{ jumpr r31 }
end:
	.size start, SIZE
	.weak optional
	.hidden table
	.comm shared,12,4
	.pushsection .rodata.text,"a",@progbits
"odd name":
	.asciz "one\t\"two\"\101\x42", "three"
	.popsection
	.section .text.inline,"axG",@progbits,inline,comdat
	.weak inline
	.p2align 2
inline:	{ jump inline }
	.data
	.balign 8
table:	.word start, optional, "odd name"+2, .Lbeyond-start, elsewhere-., 1<<4|3
	.half -1, 'a'
	.byte 1, 2
	.uleb128 end-start, 300
	.sleb128 -300
	.fill 3, 2, 0x1234
	.space 5, 7
	.balign 8, 0xee
	.quad 0x123456789abcdef0
	.float 1.5
	.double -2.25e3
	.org table+96
	.section .tbss,"awT",@nobits
counter: .zero 4
"#;

#[test]
fn directives_mean_what_they_do_to_llvm_mc() {
    let source = format!(".set SIZE_OF_TABLE, 96\n{DIRECTIVES}");
    let ours = assemble(&source, "hexagonv68");
    assert_same(&ours, &llvm_mc(&source, "hexagonv68", "directives"));
    assert_same(&llvm_mc(&disassemble(&ours).output, "hexagonv68", "listing"), &ours);
}

#[test]
fn compiled_code_is_assembled_as_by_llvm_mc() {
    let is_ir = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "ll");
    let paths: Vec<PathBuf> = ["files/hexagon", "files/data"].into_iter().flat_map(files_under).filter(is_ir).collect();
    for_each(&paths, |path| {
        let source = fs::read_to_string(path)?;
        let object = try_assemble(&source, "hexagonv68");
        if source.contains("error[") || source.contains("--target arm") || source.contains("--target amdgpu") {
            return Ok(());
        }
        anyhow::ensure!(!object.report.has_errors(), "{:?}", object.report.diagnostics);
        anyhow::ensure!(object.report.packets.iter().all(|packet| packet.encoding.len() == packet.words as usize));
        let name = path.iter().rev().take(2).map(|part| part.to_string_lossy()).collect::<String>();
        let packets = |object: &[u8]| disassemble(object).stats;
        let (ours, theirs) = (packets(&object.bytes), packets(&llvm_mc(&object.report.output, "hexagonv68", &name)));
        anyhow::ensure!(ours == theirs, "{ours:?}, but from llvm-mc {theirs:?}");
        Ok(())
    });
}

/// The linker finds the field of a relocation from its type and from the opcode.
#[test]
fn the_linker_fills_in_every_extendable_operand() {
    let mut source = String::new();
    for op in (0..ISA.opcode_count() as u16).map(Opcode).filter(|&op| hexagon::info(op).has(Attrs::WRITTEN)) {
        let info = hexagon::info(op);
        if info.has(Attrs::ALIAS) || op == hexagon::op::C4_addipc {
            continue;
        }
        let Some(field) = info.extendable() else { continue };
        // ld.lld does not know the relocation of a loop's start.
        if field.is_target && !info.has(Attrs::BRANCHES) {
            continue;
        }
        let operand = |index: usize| match ISA.operands(op)[index].class {
            Some(class) => hexagon::reg_text(ISA.members(class)[0]).to_owned(),
            None if index != usize::from(field.operand) => info.immediate(index).unwrap().min.to_string(),
            None => if field.is_target { "##x" } else { "#x" }.to_owned(),
        };
        let text: String = hexagon::pieces(op)
            .map(|(text, index)| text.to_owned() + &index.map(operand).unwrap_or_default())
            .collect();
        let producer = info.new_operand.map(|index| format!("{} = or(r9,r9); ", operand(index.into())));
        let compare = (info.predicate.is_some() && info.has(Attrs::PREDICATE_NEW))
            .then(|| format!("{} = cmp.eq(r9,r9); ", hexagon::reg_text(ISA.members(class::PredRegs)[0])));
        let packet = format!("{{ {}{}{text} }}\n", producer.unwrap_or_default(), compare.unwrap_or_default());
        if !super::check(&packet).has_errors() {
            source += &packet;
        }
    }
    source += "{ r0 = ##x; r1 = r2 }\n{ r0 = add(r0,##x); r1 = r2 }\n{ r0 = #1; jump ##x }\n";
    assert!(source.lines().count() > 300, "only {} instructions", source.lines().count());
    let flags = ["-e0", "-Ttext=0x20000", "--defsym=x=0x1234567d"];
    let linked = statements(&through("ld.lld-22", &flags, &assemble(&source, "hexagonv68"), "operands"));
    let mut address = 0x20000;
    for (line, (packet, words)) in
        source.lines().zip(linked.iter().zip(try_assemble(&source, "hexagonv68").report.packets))
    {
        let (number, distance) = ("##0x1234567d".to_owned(), format!("##.+{}", 0x1234567d - address));
        assert!(
            packet.iter().any(|text| text.contains(&number) || text.contains(&distance)),
            "{line} became {packet:?}"
        );
        address += 4 * words.words;
    }
}

#[test]
fn unwind_tables_say_what_llvm_mc_says() {
    let source = ".cfi_startproc\nallocframe(#8)\n.cfi_def_cfa r30, 8\n.cfi_offset 31, -4\n.cfi_offset r30, -8\nnop\n\
                  .cfi_restore 31\ndealloc_return\n.cfi_endproc\n";
    let rows = |object: &[u8], name| {
        let linked = through("ld.lld-22", &["-e0", "-Ttext=0x20000"], object, name);
        let dump = String::from_utf8(through("llvm-dwarfdump-22", &["--eh-frame"], &linked, name)).unwrap();
        dump.lines().filter(|line| line.contains(": CFA=")).map(str::to_owned).collect::<Vec<_>>()
    };
    let ours = rows(&assemble(source, "hexagonv68"), "our-frames");
    assert_eq!(ours, rows(&llvm_mc(source, "hexagonv68", "frames"), "their-frames"));
    assert_eq!(ours.len(), 3);
}

#[test]
fn what_cannot_be_assembled_is_named() {
    let cases = [
        ("{ jump .Lnowhere }", "undefined-label", "`.Lnowhere` is not defined"),
        ("{ loop0(1f,#2); r8 = r9; r10 = r11; r12 = r13 }\n.space 400\n1: nop", "out-of-range", "416 bytes away"),
        (".byte 1\n{ nop }", "misaligned", "multiple of 4"),
        ("{ r0 = and(r1,##x@GOT) }", "bad-expression", "no relocation"),
        ("nop\n.word a*2", "bad-expression", "no linker"),
        ("nop\n.set a, b\n.set b, a+1", "bad-expression", "depends on itself"),
        ("nop\n.octa 1", "unsupported", "`.octa`"),
        ("nop\n.space 1<<40", "limit", "grow beyond"),
        ("#include \"missing.h\"\n{ r0 = #SIZE }", "unsupported", "a part is unknown"),
        ("define void @f() {\n  call void asm \"r0 = frob(r1)\", \"\"()\n  ret void\n}", "unknown-instruction", "frob"),
    ];
    for (source, code, words) in cases {
        let object = try_assemble(source, "hexagonv68");
        let found = object.report.diagnostics.iter().any(|found| found.code == code && found.message.contains(words));
        assert!(found && object.bytes.is_empty(), "{source}: {:#?}", object.report.diagnostics);
    }
}

#[test]
fn words_name_their_fields() {
    let report = try_assemble("{ r9 = add(r2,##1000); memw(r3+#8) = r9.new }:endloop0", "hexagonv68").report;
    let words = &report.packets[0].encoding;
    let texts: Vec<&str> = words.iter().map(|word| &*word.text).collect();
    assert_eq!(texts, ["immext", "r9 = add(r2,##1000)", "memw(r3+#8) = r9.new"]);
    let meaning = |word: usize, kind| &*words[word].fields.iter().find(|field| field.kind == kind).unwrap().meaning;
    assert_eq!(meaning(0, FieldKind::Parse), "end of loop 0");
    assert_eq!(meaning(1, FieldKind::Immediate), "40, the lower 6 bits");
    assert_eq!(meaning(2, FieldKind::NewValue), "r9.new, from 1 back");
}

#[test]
fn pasted_words_and_bytes_are_listed() {
    for text in
        ["f3014200 529fc000", "1000: 0xf3014200,\n1004: 0x529fc000 // return", "[0x00,0x42,0x01,0xf3] 00 c0 9f 52"]
    {
        let report = backlit_core::disassemble(text.as_bytes(), &CheckOptions::default()).unwrap();
        assert!(is_machine_code(text.as_bytes()) && report.input == InputKind::Hex, "{text}");
        let texts: Vec<&str> = report.packets[0].instructions.iter().map(|instruction| &*instruction.text).collect();
        assert_eq!((texts, report.packets[0].encoding[1].bits), (vec!["r0 = add(r1,r2)", "jumpr r31"], 0x529fc000));
    }
    for text in ["", "add:", "f301c200 00", "{ r0 = #1 }"] {
        assert!(!is_machine_code(text.as_bytes()), "{text}");
        assert_eq!(codes(&disassemble(text.as_bytes())), ["unknown-input"]);
    }
    let report = disassemble(b"f301c200\n78004020 7800c040\n");
    assert_eq!((codes(&report), report.diagnostics[0].range.line), (vec!["not-code"], 2));
    assert!(report.output.contains(".word 0x78004020, 0x7800c040") && report.output.contains("breaks a rule"));
}

#[test]
fn a_packet_that_would_not_assemble_again_is_listed_as_data() {
    // The first has no room for the extenders of its addresses. The second has the halves of its duplex exchanged.
    for words in ["0xfb005b0a, 0x9c9c9c9c, 0x9c24f7c8", "0x76307478, 0x76767676, 0x03767676, 0x2992240f"] {
        let report = disassemble(words.as_bytes());
        assert_eq!(codes(&report), ["not-code"]);
        assert!(report.output.contains(&format!(".word {words}")), "{}", report.output);
    }
}

#[test]
fn an_executable_is_listed_with_labels_and_its_core() {
    let source =
        ".globl _start\n_start: { r0 = ##datum; call helper }\n1: jump 1b\nhelper: jumpr r31\n.data\ndatum: .word 7";
    let report = disassemble(&through("ld.lld-22", &[], &assemble(source, "hexagonv73"), "executable"));
    assert_eq!((report.input, &*report.cpu), (InputKind::Elf, "hexagonv73"));
    assert!(
        ["call helper", "<datum>", "{ jump .L"].iter().all(|text| report.output.contains(text)),
        "{}",
        report.output
    );
    assert_eq!(backlit_core::check(&report.output, &CheckOptions::default()).unwrap().cpu, "hexagonv73");
}

#[test]
fn a_damaged_file_is_listed_or_refused() {
    let whole = assemble(&format!(".set SIZE_OF_TABLE, 96\n{}", DIRECTIVES.replace(".p2align 11", "")), "hexagonv68");
    let (mut random, mut refused) = (Random(7), 0);
    for _ in 0..1500 {
        let mut bytes = whole.clone();
        for _ in 0..1 + random.below(4) {
            let (at, byte) = (random.below(whole.len()), random.below(256) as u8);
            bytes[at] = *random.pick(&[byte, byte, 0, 0xff]);
        }
        bytes.truncate(if random.below(20) == 0 { random.below(whole.len()) } else { whole.len() });
        let report = disassemble(&bytes);
        assert!(!codes(&report).contains(&"internal") && report.output.len() < 1 << 20);
        refused += usize::from(codes(&report).contains(&"bad-elf"));
    }
    assert!((100..1000).contains(&refused), "{refused} were refused");
}
