//! Instructions that do the same thing with other kinds of operands.

use super::isa::{self, Attrs, op};
use crate::lir::Extension;
use crate::mir::Opcode;

/// The addressing modes of loads and stores, in the order of a [`Family`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// `memw(##address)`
    Absolute,
    /// `memw(r0+#offset)`
    Offset,
    /// `memw(r0+r1<<#2)`
    Indexed,
    /// `memw(r0<<#2+##address)`
    Scaled,
    /// `memw(r0++#4)`
    PostIncrement,
}

/// The opcodes of one kind of access, one for each addressing mode.
#[derive(Clone, Copy)]
pub(crate) struct Family([Opcode; 5]);

impl Family {
    pub fn load(size: u32, extension: Extension) -> Family {
        match (size, extension) {
            (1, Extension::Sign) => LOAD_BYTE,
            (1, Extension::Zero) => LOAD_UNSIGNED_BYTE,
            (2, Extension::Sign) => LOAD_HALF,
            (2, Extension::Zero) => LOAD_UNSIGNED_HALF,
            (4, _) => LOAD_WORD,
            _ => LOAD_PAIR,
        }
    }

    pub fn store(size: u32) -> Family {
        match size {
            1 => STORE_BYTE,
            2 => STORE_LOW_HALF,
            4 => STORE_WORD,
            _ => STORE_PAIR,
        }
    }

    pub fn opcode(self, mode: Mode) -> Opcode {
        self.0[mode as usize]
    }
}

const LOAD_BYTE: Family =
    Family([op::PS_loadrbabs, op::L2_loadrb_io, op::L4_loadrb_rr, op::L4_loadrb_ur, op::L2_loadrb_pi]);
const LOAD_UNSIGNED_BYTE: Family =
    Family([op::PS_loadrubabs, op::L2_loadrub_io, op::L4_loadrub_rr, op::L4_loadrub_ur, op::L2_loadrub_pi]);
const LOAD_HALF: Family =
    Family([op::PS_loadrhabs, op::L2_loadrh_io, op::L4_loadrh_rr, op::L4_loadrh_ur, op::L2_loadrh_pi]);
const LOAD_UNSIGNED_HALF: Family =
    Family([op::PS_loadruhabs, op::L2_loadruh_io, op::L4_loadruh_rr, op::L4_loadruh_ur, op::L2_loadruh_pi]);
const LOAD_WORD: Family =
    Family([op::PS_loadriabs, op::L2_loadri_io, op::L4_loadri_rr, op::L4_loadri_ur, op::L2_loadri_pi]);
const LOAD_PAIR: Family =
    Family([op::PS_loadrdabs, op::L2_loadrd_io, op::L4_loadrd_rr, op::L4_loadrd_ur, op::L2_loadrd_pi]);
const STORE_BYTE: Family =
    Family([op::PS_storerbabs, op::S2_storerb_io, op::S4_storerb_rr, op::S4_storerb_ur, op::S2_storerb_pi]);
const STORE_LOW_HALF: Family =
    Family([op::PS_storerhabs, op::S2_storerh_io, op::S4_storerh_rr, op::S4_storerh_ur, op::S2_storerh_pi]);
pub(crate) const STORE_HIGH_HALF: Family =
    Family([op::PS_storerfabs, op::S2_storerf_io, op::S4_storerf_rr, op::S4_storerf_ur, op::S2_storerf_pi]);
const STORE_WORD: Family =
    Family([op::PS_storeriabs, op::S2_storeri_io, op::S4_storeri_rr, op::S4_storeri_ur, op::S2_storeri_pi]);
const STORE_PAIR: Family =
    Family([op::PS_storerdabs, op::S2_storerd_io, op::S4_storerd_rr, op::S4_storerd_ur, op::S2_storerd_pi]);

const FAMILIES: [Family; 11] = [
    LOAD_WORD,
    STORE_WORD,
    LOAD_BYTE,
    LOAD_UNSIGNED_BYTE,
    LOAD_HALF,
    LOAD_UNSIGNED_HALF,
    LOAD_PAIR,
    STORE_BYTE,
    STORE_PAIR,
    STORE_LOW_HALF,
    STORE_HIGH_HALF,
];

/// Pairs of an instruction with an immediate, and the one that takes a register in the place of the immediate that
/// can be extended. Its other operands stay where they are.
const REGISTER_FORMS: &[(Opcode, Opcode)] = &[
    (op::A2_addi, op::A2_add),
    (op::A2_subri, op::A2_sub),
    (op::A2_andir, op::A2_and),
    (op::A2_orir, op::A2_or),
    (op::C2_cmpeqi, op::C2_cmpeq),
    (op::C2_cmpgti, op::C2_cmpgt),
    (op::C2_cmpgtui, op::C2_cmpgtu),
    (op::C4_cmpneqi, op::C4_cmpneq),
    (op::C4_cmpltei, op::C4_cmplte),
    (op::C4_cmplteui, op::C4_cmplteu),
    (op::A4_rcmpeqi, op::A4_rcmpeq),
    (op::A4_rcmpneqi, op::A4_rcmpneq),
    (op::C2_muxir, op::C2_mux),
    (op::C2_muxri, op::C2_mux),
    (op::C2_muxii, op::C2_muxir),
    (op::A4_combineir, op::A2_combinew),
    (op::A4_combineri, op::A2_combinew),
    (op::A2_combineii, op::A4_combineri),
    (op::A4_combineii, op::A4_combineir),
    (op::M2_mpysip, op::M2_mpyi),
    (op::M2_mpysmi, op::M2_mpyi),
    (op::M2_macsip, op::M2_maci),
    (op::M2_accii, op::M2_acci),
    (op::M2_naccii, op::M2_nacci),
    (op::M4_mpyri_addi, op::M4_mpyri_addr),
    (op::M4_mpyri_addr, op::M2_maci),
    (op::M4_mpyrr_addi, op::M4_mpyrr_addr),
    (op::S4_addaddi, op::M2_acci),
    (op::S4_subaddi, op::M2_subacc),
    (op::S4_addi_asl_ri, op::S2_addasl_rrri),
    (op::S4_or_andi, op::M4_or_and),
    (op::S4_or_andix, op::M4_or_and),
    (op::S4_or_ori, op::M4_or_or),
    (op::S4_storeirb_io, op::S2_storerb_io),
    (op::S4_storeirh_io, op::S2_storerh_io),
    (op::S4_storeiri_io, op::S2_storeri_io),
];

/// Applies `change` to the unconditional form of an opcode, and gives the outcome the same condition.
fn under_same_condition(opcode: Opcode, change: impl Fn(Opcode) -> Option<Opcode>) -> Option<Opcode> {
    let info = isa::info(opcode);
    if !info.has(Attrs::PREDICATED) {
        return change(opcode);
    }
    if info.has(Attrs::PREDICATE_NEW) {
        return None;
    }
    let plain = isa::unpredicated(opcode)?;
    isa::predicated(change(plain)?, !info.has(Attrs::PREDICATE_FALSE))
}

/// The same load or store with another addressing mode.
pub(crate) fn with_mode(opcode: Opcode, mode: Mode) -> Option<Opcode> {
    under_same_condition(opcode, |plain| Some(FAMILIES.iter().find(|family| family.0.contains(&plain))?.opcode(mode)))
}

/// For a store of a register's lower half, that of its upper half.
pub(crate) fn upper_half_store(opcode: Opcode) -> Option<Opcode> {
    under_same_condition(opcode, |plain| Some(STORE_HIGH_HALF.0[STORE_LOW_HALF.0.iter().position(|&it| it == plain)?]))
}

pub(crate) fn register_form(opcode: Opcode) -> Option<Opcode> {
    under_same_condition(opcode, |plain| Some(REGISTER_FORMS.iter().find(|&&(with, _)| with == plain)?.1))
}

/// The opposite of [`register_form`].
pub(crate) fn immediate_forms(opcode: Opcode) -> impl Iterator<Item = Opcode> {
    REGISTER_FORMS.iter().filter(move |&&(_, without)| without == opcode).map(|&(with, _)| with)
}
