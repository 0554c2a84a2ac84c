//! Addressing modes, and scalar loads and stores.

use super::{Translator, Value};
use crate::targets::hexagon::isa::{self, Attrs};
use crate::targets::hexagon::passes::bits::{Compute, Evaluator};
use crate::targets::hexagon::sim::form::{Form, Lane, mentions};
use crate::targets::hexagon::sim::operation::Action;
use crate::targets::hexagon::sim::registers::{CS0, GP, M0, RESERVATION};

const ZERO: Value = Value::Constant(0);

impl Translator {
    /// Two values whose sum is the address in a text such as `memw($1++#$3)`. It also updates the base register.
    pub(super) fn address(&mut self, text: &'static str, size: u8) -> Option<[Value; 2]> {
        let inside = &text[text.find('(')? + 1..text.rfind(')')?];
        let shape = inside.replace(|letter: char| letter.is_ascii_digit() || letter == '#', "");
        let operands: Vec<usize> = mentions(inside).map(|mention| mention.operand).collect();
        let values: Vec<Value> = operands.iter().map(|&operand| self.operand(operand)).collect();
        let scale: Compute = |index, amount, _| index << (amount & 3);
        let (address, updated) = match (&*shape, &values[..]) {
            ("$" | "$,$", &[address, ..]) => return Some([address, ZERO]),
            ("gp+$", &[offset]) => return Some([Value::Slot(GP), offset]),
            ("$+$", &[base, offset]) => return Some([base, offset]),
            ("$<<$+$", &[index, amount, base]) | ("$+$<<$", &[base, index, amount]) => {
                return Some([self.compute(scale, &[index, amount]), base]);
            }
            ("$=$", &[_, address]) => (address, address),
            ("$++$", &[base, step]) => (base, self.add(base, step)),
            ("$++$:brev", &[base, step]) => {
                let reversed = self.compute(|at, _, _| at & !0xffff | u64::from((at as u16).reverse_bits()), &[base]);
                (reversed, self.add(base, step))
            }
            ("$++$:circ($)", &[base, step, modifier]) => (base, self.step_in_circle(base, step, modifier)?),
            ("$++I:circ($)", &[base, modifier]) => {
                let step = self.compute(step_of_modifier, &[modifier, Value::Constant(size.into())]);
                (base, self.step_in_circle(base, step, modifier)?)
            }
            _ => return None,
        };
        self.set_operand(operands[0], updated);
        Some([address, ZERO])
    }

    fn step_in_circle(&mut self, base: Value, step: Value, modifier: Value) -> Option<Value> {
        let Value::Slot(slot) = modifier else { return None };
        let start = Value::Slot(CS0 + slot.checked_sub(M0)?);
        let buffer = self.compute(|modifier, start, _| start << 32 | modifier, &[modifier, start]);
        Some(self.compute(wrap_around, &[base, step, buffer]))
    }

    pub(super) fn store(&mut self, address: Value, size: u8, value: Value) {
        self.emit(Action::Store { size }, &[self.condition, address, value]);
    }

    pub(super) fn access(&mut self, form: &Form) -> Option<()> {
        let is_store = form.left.starts_with("mem");
        let text = if is_store { form.left } else { form.right };
        let (name, variant) = text[..text.find('(')?].split_once('_').unwrap_or((&text[..text.find('(')?], ""));
        let size = match name {
            "memb" | "memub" => 1,
            "memh" | "memuh" => 2,
            "memw" => 4,
            "memd" => 8,
            "membh" | "memubh" => isa::info(self.instr.op).access,
            _ => return None,
        };
        if variant == "phys" {
            return None;
        }
        let [base, offset] = self.address(text, size)?;
        let load = Action::Load { size, is_signed: matches!(name, "memb" | "memh") };
        if !is_store {
            let loaded = self.emit(load, &[self.condition, base, offset]);
            self.finish_load(loaded, name, variant, base);
            return Some(());
        }
        let (address, source) = (self.add(base, offset), *form.sources.first()?);
        let mut value = self.operand(source.operand);
        if source.suffix == "h" {
            value = self.shift_right(value, 16);
        }
        if isa::info(self.instr.op).has(Attrs::LOADS) && variant.is_empty() {
            let old = self.emit(load, &[self.condition, address, ZERO]);
            value = self.compute(update(form)?, &[old, value]);
        }
        if variant == "locked" {
            let holds = self.compute(
                |at, reserved, _| u64::from(reserved == at | 1 << 32) * 0xff,
                &[address, Value::Slot(RESERVATION)],
            );
            self.set_operand(0, holds);
            self.set(RESERVATION, ZERO);
            self.condition = holds;
        }
        self.store(address, size, value);
        Some(())
    }

    fn finish_load(&mut self, loaded: Value, name: &str, variant: &str, address: Value) {
        let old = self.operand(0);
        let value = match (name, variant) {
            ("membh", _) => self.compute(|bytes, _, _| widen(bytes, Lane::B), &[loaded]),
            ("memubh", _) => self.compute(|bytes, _, _| widen(bytes, Lane::UB), &[loaded]),
            ("memb", "fifo") => self.compute(|old, new, _| old >> 8 | new << 56, &[old, loaded]),
            ("memh", "fifo") => self.compute(|old, new, _| old >> 16 | new << 48, &[old, loaded]),
            _ => loaded,
        };
        if variant == "locked" {
            let reservation = self.compute(|address, _, _| address | 1 << 32, &[address]);
            self.set(RESERVATION, reservation);
        }
        self.set_operand(0, value);
    }
}

/// What an instruction such as `memw(r0+#0) += r1` makes of the old value and its operand.
fn update(form: &Form) -> Option<Compute> {
    Some(match (form.update, form.name) {
        (Some('+'), _) => |old, x, _| old.wrapping_add(x),
        (Some('-'), _) => |old, x, _| old.wrapping_sub(x),
        (Some('&'), _) => |old, x, _| old & x,
        (Some('|'), _) => |old, x, _| old | x,
        (None, "setbit") => |old, bit, _| old | 1 << (bit & 31),
        (None, "clrbit") => |old, bit, _| old & !(1 << (bit & 31)),
        _ => return None,
    })
}

/// Makes a halfword of each of four bytes.
fn widen(bytes: u64, lane: Lane) -> u64 {
    (0..4).map(|index| u64::from(lane.get(bytes, index) as u16) << (16 * index)).sum()
}

/// A modifier register holds a signed number of elements in two fields.
fn step_of_modifier(modifier: u64, size: u64, _: u64) -> u64 {
    let elements = Lane { bits: 11, is_signed: true }.of(modifier >> 21 & 0x780 | modifier >> 17 & 0x7f);
    (elements * size as i64) as u64
}

/// The next address in a circular buffer, which is given by its start register above its modifier register.
fn wrap_around(pointer: u64, step: u64, buffer: u64) -> u64 {
    let (pointer, length, alignment) = (pointer as u32, buffer as u32 & 0x1_ffff, buffer >> 24 & 15);
    let (start, end) = if alignment == 0 && length >= 4 {
        let start = (buffer >> 32) as u32;
        (start, start.wrapping_add(length))
    } else {
        // Early cores had no start register, and aligned the buffer instead.
        let start = pointer & u32::MAX << (alignment + 2);
        (start, start | length)
    };
    u64::from(match pointer.wrapping_add(step as u32) {
        next if next >= end => next.wrapping_sub(length),
        next if next < start => next.wrapping_add(length),
        next => next,
    })
}
