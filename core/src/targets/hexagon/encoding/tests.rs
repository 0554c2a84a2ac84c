//! Decoding undoes encoding, and encoding undoes decoding.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::decode::decode;
use super::encode::encode;
use super::fields;
use crate::mir::Opcode;
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Reach, encoding, op, reg};
use crate::targets::hexagon::packet::{self, Arg, Instr, PacketFlags};

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn texts(instrs: &[Instr]) -> Vec<String> {
    let text = |instr: &Instr| {
        let mut text = String::new();
        fields::print(*instr, &mut text);
        text
    };
    let mut texts: Vec<String> = instrs.iter().filter(|instr| instr.op != op::A2_nop).map(text).collect();
    texts.sort();
    texts
}

fn random_instr(op: Opcode, random: &mut TestRng) -> Instr {
    let mut instr = Instr { op, extended: false, args: Default::default() };
    for (operand, desc) in ISA.operands(op).iter().enumerate() {
        let number = random.next_u32();
        instr.args[operand] = match (desc.tied, desc.class, isa::info(op).immediate(operand)) {
            (Some(def), ..) => instr.args[usize::from(def)],
            (_, Some(class), _) => {
                // These two have the numbers of `usr` and `v0`.
                let usable: Vec<_> =
                    ISA.members(class).iter().filter(|&&member| member != reg::C8 && member != reg::VTMP).collect();
                Arg::Reg(*usable[number as usize % usable.len()])
            }
            (.., Some(field))
                if field.reach == Reach::Extended || field.reach == Reach::Extendable && number.is_multiple_of(3) =>
            {
                instr.extended = true;
                Arg::Imm(number as i32)
            }
            (.., Some(field)) => {
                let step = i32::from(field.step);
                Arg::Imm(field.min + (number % ((field.max - field.min) / step + 1) as u32) as i32 * step)
            }
            _ => Arg::Imm(0),
        };
    }
    instr
}

#[test]
fn every_instruction_comes_back() {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut missed = Vec::new();
    let is_real = |&op: &Opcode| encoding::of(op).is_some() && isa::info(op).has(Attrs::WRITTEN);
    for op in (0..ISA.opcode_count() as u16).map(Opcode).filter(is_real) {
        let core = Core::all(true).filter(|core| core.has(op)).last().unwrap();
        let mut legal = 0;
        for _ in 0..8 {
            let (instr, info) = (random_instr(op, &mut random), isa::info(op));
            let mut instrs = vec![instr];
            let mut add_producer = |producer: Opcode, operand: u8| {
                let mut producer = random_instr(producer, &mut random);
                producer.args[0] = instr.args[usize::from(operand)];
                instrs.insert(0, producer);
            };
            if let Some(operand) = info.new_operand {
                add_producer(if info.has(Attrs::HVX) { op::V6_vaddw } else { op::A2_add }, operand);
            }
            if let Some(operand) = info.predicate
                && info.has(Attrs::PREDICATE_NEW)
            {
                add_producer(op::C2_cmpgt, operand);
            }
            if packet::lay_out(&instrs, PacketFlags::default(), core).is_ok() {
                let words = encode(&instrs, PacketFlags::default(), core).unwrap().words;
                assert_eq!(texts(&decode(&bytes_of(&words), 0).unwrap().instrs), texts(&instrs), "{words:08x?}");
                legal += 1;
            }
        }
        missed.extend((legal == 0).then(|| ISA.opcode_name(op)));
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn every_legal_packet_of_random_words_comes_back() {
    let (mut random, core) =
        (TestRng::deterministic_rng(RngAlgorithm::ChaCha), Core::named("hexagonv68", true).unwrap());
    let (mut packets, mut duplexes) = (0, 0);
    for _ in 0..40_000 {
        let bytes = bytes_of(&[(); 4].map(|()| random.next_u32()));
        let Ok(packet) = decode(&bytes, 0) else { continue };
        for word in fields::describe(&bytes) {
            assert_eq!(word.fields.iter().map(|field| u64::from(field.mask)).sum::<u64>(), u32::MAX.into(), "{word:?}");
        }
        if packet.instrs.iter().all(|instr| core.has(instr.op))
            && packet::lay_out(&packet.instrs, packet.flags, core).is_ok()
        {
            let words = encode(&packet.instrs, packet.flags, core).unwrap_or_else(|| panic!("{packet:?}")).words;
            let again = decode(&bytes_of(&words), 0).unwrap();
            assert_eq!((texts(&again.instrs), again.flags), (texts(&packet.instrs), packet.flags));
            packets += 1;
            duplexes += usize::from(words.last().is_some_and(|word| word & 0xc000 == 0));
        }
    }
    assert!(packets > 5000 && duplexes > 1000, "{packets} packets with {duplexes} duplexes prove little");
}
