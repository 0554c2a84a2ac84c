//! What the instruction sets of RDNA3 and CDNA do differently.

use super::AmdgpuSubtarget;
use crate::mir::Opcode;
use crate::targets::amdgpu::isa::{self, Encoding, op};

/// One count in the operand of `s_waitcnt`.
#[derive(Clone, Copy)]
pub(crate) struct WaitcntField {
    pub name: &'static str,
    /// The bits of the operand that hold it, lowest first. They need not be adjacent.
    mask: u16,
}

impl WaitcntField {
    /// The count that waits for nothing.
    pub fn max(self) -> u8 {
        (1 << self.mask.count_ones()) - 1
    }

    fn bits(self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip((0..16).filter(move |bit| self.mask >> bit & 1 != 0))
    }

    pub fn encode(self, count: u8) -> i64 {
        self.bits().map(|(from, to)| i64::from(count >> from & 1) << to).sum()
    }

    pub fn decode(self, operand: i64) -> u8 {
        self.bits().map(|(to, from)| ((operand >> from & 1) as u8) << to).sum()
    }
}

impl AmdgpuSubtarget {
    pub fn encoding(&self) -> Encoding {
        self.gpu.encoding.expect("IR is compiled only for a GPU whose encodings are known")
    }

    pub fn has_opcode(&self, opcode: Opcode) -> bool {
        isa::mnemonic(opcode, self.encoding()).is_some()
    }

    /// CDNA's opcode for one of RDNA3's that does the same.
    pub fn own_opcode(&self, opcode: Opcode) -> Opcode {
        match opcode {
            _ if self.is_rdna() => opcode,
            op::V_MAD_U64_U32_gfx11_e64 => op::V_MAD_U64_U32_e64,
            op::V_MAD_I64_I32_gfx11_e64 => op::V_MAD_I64_I32_e64,
            op::V_ALIGNBIT_B32_fake16_e64 => op::V_ALIGNBIT_B32_opsel_e64,
            op::V_CVT_F32_F16_fake16_e64 => op::V_CVT_F32_F16_e64,
            op::V_CVT_F16_F32_fake16_e64 => op::V_CVT_F16_F32_e64,
            _ => opcode,
        }
    }

    /// How many SGPRs and literals a vector instruction can read.
    pub fn constant_bus_limit(&self, opcode: Opcode) -> usize {
        let is_wide_shift = matches!(opcode, op::V_LSHLREV_B64_e64 | op::V_LSHRREV_B64_e64 | op::V_ASHRREV_I64_e64);
        if is_wide_shift || !self.is_rdna() { 1 } else { 2 }
    }

    /// Whether the 64-bit encoding of a vector instruction can have a literal.
    pub fn has_vop3_literal(&self) -> bool {
        self.is_rdna()
    }

    /// Whether a result can be discarded by writing it to `null`.
    pub fn has_null_sgpr(&self) -> bool {
        self.is_rdna()
    }

    /// gfx90a could encode `v_lshl_add_u64` too, but does not have it.
    pub fn has_lshl_add_u64(&self) -> bool {
        self.encoding() == Encoding::Gfx942
    }

    /// Whether `v_mul_lo_u32` and `v_mad_u64_u32` issue at a quarter of the rate of an addition.
    pub fn has_slow_multiply(&self) -> bool {
        self.is_rdna()
    }

    /// Whether a `d16` load keeps the other half of its register. With SRAM ECC, which CDNA may have on, it does not.
    pub fn d16_keeps_other_half(&self) -> bool {
        self.is_rdna()
    }

    /// Whether stores have a counter of their own, `vscnt`. If not, `vmcnt` counts them in order with the loads.
    pub fn has_store_counter(&self) -> bool {
        self.is_rdna()
    }

    /// Whether a privileged wave ignores `s_trap 2`.
    pub fn may_ignore_traps(&self) -> bool {
        self.is_rdna()
    }

    /// Whether gfx1100's two hazards of waves with 64 lanes apply.
    pub fn has_wave64_hazards(&self) -> bool {
        self.is_rdna() && self.wave.lanes == 64
    }

    /// Whether a 64-bit shift fails if its count is in the last VGPR that the wave has.
    pub fn has_shift64_high_register_fault(&self) -> bool {
        self.encoding() == Encoding::Gfx90a
    }

    /// The syntax of a DPP instruction's pattern of lanes. None if this GPU does not have it.
    pub fn dpp_control(&self, control: i64) -> Option<String> {
        let count = control & 15;
        Some(match control {
            0..=0xff => {
                format!("quad_perm:[{},{},{},{}]", control & 3, control >> 2 & 3, control >> 4 & 3, control >> 6)
            }
            0x101..=0x10f => format!("row_shl:{count}"),
            0x111..=0x11f => format!("row_shr:{count}"),
            0x121..=0x12f => format!("row_ror:{count}"),
            0x140 => "row_mirror".to_owned(),
            0x141 => "row_half_mirror".to_owned(),
            0x150..=0x15f if self.is_rdna() => format!("row_share:{count}"),
            0x160..=0x16f if self.is_rdna() => format!("row_xmask:{count}"),
            _ if self.is_rdna() => return None,
            0x130 => "wave_shl:1".to_owned(),
            0x134 => "wave_rol:1".to_owned(),
            0x138 => "wave_shr:1".to_owned(),
            0x13c => "wave_ror:1".to_owned(),
            0x142 => "row_bcast:15".to_owned(),
            0x143 => "row_bcast:31".to_owned(),
            0x150..=0x15f => format!("row_newbcast:{count}"),
            _ => return None,
        })
    }

    /// `vmcnt`, `expcnt` and `lgkmcnt`.
    pub fn waitcnt_fields(&self) -> [WaitcntField; 3] {
        let [vm, exp, lgkm] = if self.is_rdna() { [0xfc00, 0x0007, 0x03f0] } else { [0xc00f, 0x0070, 0x0f00] };
        [("vmcnt", vm), ("expcnt", exp), ("lgkmcnt", lgkm)].map(|(name, mask)| WaitcntField { name, mask })
    }

    /// The instruction word with which the text section is padded, the alignment of the padding, and its words.
    pub fn code_end_padding(&self) -> (u32, u32, u32) {
        const S_CODE_END: u32 = 0xbf9f_0000;
        const S_NOP: u32 = 0xbf80_0000;
        if self.is_rdna() { (S_CODE_END, 128, 96) } else { (S_NOP, 64, 256) }
    }
}
