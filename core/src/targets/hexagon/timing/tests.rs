use super::*;
use crate::mir::PhysReg;
use crate::targets::hexagon::isa::reg;
use crate::targets::hexagon::packet::{Arg, Instr};

fn core(name: &str) -> Core {
    Core::named(name, true).unwrap()
}

/// The table's `latency` is LLVM's own answer, with its forwarding paths, and its scheduler halves that.
#[test]
fn every_latency_to_an_add_is_that_of_llvm() {
    let mut compared = 0;
    for opcode in (0..ISA.opcode_count() as u16).map(Opcode) {
        let info = isa::info(opcode);
        let has_register = ISA.operands(opcode).first().is_some_and(|first| first.class.is_some());
        if has_register && info.latency > 0 && info.kind != isa::Kind::Pseudo {
            let add = if has_hvx_result(opcode) { op::V6_vaddw } else { op::A2_add };
            let expected = u32::from(info.latency).div_ceil(2);
            assert_eq!(latency(core("hexagonv68"), opcode, 0, add, 1), expected, "{}", ISA.opcode_name(opcode));
            let clocks = info.cycles(core("hexagonv68"))[0] - isa::info(add).cycles(core("hexagonv68"))[1];
            assert_eq!(clocks, info.latency, "{} is forwarded", ISA.opcode_name(opcode));
            compared += 1;
        }
    }
    assert!(compared > 1800);
}

#[test]
fn an_operand_that_is_read_early_waits_longer() {
    for (writer, written, reader, read, expected) in [
        (op::A2_add, 0, op::L2_loadri_io, 1, 1),
        (op::L2_loadri_io, 0, op::A2_add, 1, 1),
        (op::L2_loadri_io, 0, op::L2_loadri_io, 1, 2),
        (op::L2_loadri_io, 0, op::M2_mpyi, 2, 2),
        (op::L2_loadri_pi, 1, op::L2_loadri_pi, 2, 1),
        (op::M2_maci, 0, op::M2_maci, 1, 1),
        (op::M2_maci, 0, op::M2_maci, 2, 2),
        (op::F2_sfadd, 0, op::F2_sfadd, 1, 2),
        (op::F2_sfadd, 0, op::S2_storeri_io, 2, 1),
        (op::V6_vaddw, 0, op::V6_vaddw, 1, 1),
        (op::V6_vaddw, 0, op::V6_vmpyih, 1, 2),
        (op::V6_vL32b_ai, 0, op::V6_valignb, 1, 2),
        (op::V6_vrmpyub_acc, 0, op::V6_vrmpyub_acc, 1, 1),
        (op::V6_vaddw, 0, op::V6_vS32Ub_ai, 2, 2),
    ] {
        let found = latency(core("hexagonv68"), writer, written, reader, read);
        assert_eq!(found, expected, "{} to {}", ISA.opcode_name(writer), ISA.opcode_name(reader));
    }
}

#[test]
fn older_cores_compare_earlier() {
    let on = |name| latency(core(name), op::L2_loadri_io, 0, op::C2_cmpeq, 1);
    assert_eq!((on("hexagonv60"), on("hexagonv68")), (2, 1));
}

fn instr(opcode: Opcode, regs: &[PhysReg]) -> Instr {
    Instr::new(opcode, regs.iter().map(|&reg| Arg::Reg(reg)).chain([Arg::Imm(0)]))
}

fn stalls(packets: &[&[Instr]]) -> Vec<u32> {
    let mut board = Scoreboard::default();
    packets.iter().map(|instrs| board.issue(&PacketTiming::new(instrs, core("hexagonv68")))).collect()
}

#[test]
fn a_packet_between_hides_a_stall_and_so_does_a_taken_branch() {
    let load = instr(op::L2_loadrd_io, &[reg::D0, reg::R4]);
    let square = instr(op::M2_mpyi, &[reg::R2, reg::R1, reg::R1]);
    assert_eq!(stalls(&[&[load], &[square]]), [0, 1]);
    assert_eq!(stalls(&[&[load], &[instr(op::A2_nop, &[])], &[square]]), [0, 0, 0]);
    let mut board = Scoreboard::default();
    board.issue(&PacketTiming::new(&[load], core("hexagonv68")));
    board.take_branch();
    assert_eq!(board.issue(&PacketTiming::new(&[square], core("hexagonv68"))), 0);
    assert_eq!(board.cycles(), 3);
}

#[test]
fn a_value_from_the_same_packet_does_not_wait_for_the_old_one() {
    let add = instr(op::V6_vaddw, &[reg::V0, reg::V1, reg::V1]);
    let multiply = instr(op::V6_vmpyih, &[reg::V2, reg::V0, reg::V1]);
    let load = |opcode| instr(opcode, &[reg::V0, reg::R0]);
    assert_eq!(stalls(&[&[add], &[load(op::V6_vL32b_ai), multiply]]), [0, 1]);
    assert_eq!(stalls(&[&[add], &[load(op::V6_vL32b_cur_ai), multiply]]), [0, 0]);
    assert_eq!(stalls(&[&[load(op::V6_vL32b_cur_ai)], &[multiply]]), [0, 1]);
    assert_eq!(stalls(&[&[load(op::V6_vL32b_tmp_ai)], &[multiply]]), [0, 0]);
}

#[test]
fn a_vector_result_is_described_by_its_latency_to_vector_instructions() {
    assert_eq!(describe_latency(core("hexagonv68"), op::V6_vaddw), "1 cycle; 2 to an operand that is read early");
}
