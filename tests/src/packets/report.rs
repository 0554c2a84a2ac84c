//! What the report says of packets and instructions.

use super::{check, codes};

#[test]
fn a_packet_shows_its_slots_and_links() {
    let report =
        check("f:\n.L1: { p0 = cmp.eq(r1,#0)\n r2 = ##big; r3 = r4\n if (p0.new) jump:t .L1 }\n{ nop }:endloop1");
    let [first, last] = &report.packets[..] else { panic!("{report:?}") };
    assert_eq!((first.line, first.end_line, first.words, first.legal), (2, 4, 3, true));
    assert_eq!((first.function.as_deref(), &first.labels[..]), (Some("f"), &["f".to_owned(), ".L1".to_owned()][..]));
    let assignments =
        first.instructions.iter().map(|each| (each.line, each.slot, each.duplex, each.compound, each.extended));
    let expected = [
        (2, Some(3), None, Some(3), false),
        (3, Some(1), Some(2), None, true),
        (3, Some(0), Some(1), None, false),
        (4, Some(3), None, Some(0), false),
    ];
    assert_eq!(assignments.collect::<Vec<_>>(), expected);
    assert_eq!(
        (&first.instructions[3].producers[..], first.instructions[3].target.as_deref()),
        (&[0][..], Some(".L1"))
    );
    assert_eq!((last.words, last.padding, &last.ends_loops[..]), (3, 2, &[1][..]));
    assert_eq!((report.stats.instructions, report.stats.words, report.stats.packets), (5, 6, 2));
}

#[test]
fn an_illegal_packet_shows_its_conflict() {
    let packet = &check("{ r0 = clb(r9); v1 = vror(v2,r1); r1 = clb(r9); r2 = clb(r9) }").packets[0];
    let conflicts: Vec<_> = packet.instructions.iter().map(|each| (each.conflict, each.slot.is_some())).collect();
    assert_eq!((packet.legal, conflicts), (false, vec![(true, true), (false, true), (true, true), (true, false)]));
    assert_eq!(check("v1 = vror(v2,r1)").packets[0].instructions[0].lanes, ["permute"]);
}

#[test]
fn a_short_branch_out_of_the_file_gets_an_extender() {
    let report = check("if (p0) jump elsewhere\nif (p0) jump here\njump elsewhere\nhere:");
    assert_eq!(report.packets.iter().map(|packet| packet.words).collect::<Vec<_>>(), [2, 1, 1]);
}

#[test]
fn a_listing_is_read_with_its_addresses() {
    let report = check(
        "a.o:\tfile format elf32-hexagon\n\nDisassembly of section .text:\n\n00000000 <add>:\n\
         \x20      0:\t01 40 00 00\t00004001 { \timmext(#0x40)\n\
         \x20      4:\t00 c0 08 17\t1708c000   \tr0 = r16 ; jump 0x40 <other+0x4> }\n\
         \t\t\t00000004:  R_HEX_B9_PCREL_X\tother\n\
         \x20      8:\t20 c0 00 b0\tb000c020 { \tr0 = add(r0,#-0x1) }\n\
         \x20      c:\tfe ff ff 59\t59fffffe { \tjump 0x8 <add+0x8> }\n",
    );
    assert_eq!(codes(&report), [""; 0]);
    let packets: Vec<_> =
        report.packets.iter().map(|packet| (packet.line, packet.words, packet.labels.join(" "))).collect();
    assert_eq!(packets, [(6, 2, "add".to_owned()), (9, 1, "0x8".to_owned()), (10, 1, String::new())]);
    assert_eq!(report.packets[2].instructions[0].target.as_deref(), Some("0x8"));
}

#[test]
fn an_instruction_is_described() {
    let facts = backlit_core::instruction_facts("1: { r3 = memw(r7+#10) // load", "hexagonv68").unwrap();
    let value = |name| facts.facts.iter().find(|fact| fact.name == name).map(|fact| fact.value.as_str());
    assert_eq!((facts.opcode.as_str(), value("Syntax")), ("L2_loadri_io", Some("Rd = memw(Rs+#s11:2)")));
    assert_eq!(value("#s11:2"), Some("a multiple of 4 from -4096 to 4092; any 32 bits with an extender"));
    assert_eq!((value("Slots"), value("Cores")), (Some("0 or 1"), Some("v60 and later")));
}

#[test]
fn only_assembly_is_checked() {
    assert_eq!(codes(&check("define void @f() {\n  ret void\n}")), ["unknown-input"]);
    assert_eq!(check("isync").packets.len(), 1);
    assert_eq!(codes(&check("")), [""; 0]);
}
