//! The text of types, constants and names.

use std::fmt::{self, Display, Formatter, Write, from_fn};

use super::read::is_plain_name;
use super::{Const, ConstData, ConstExpr, FloatKind, Module, Pool, Type, TypeData, sign_extend};

/// `name` after its sigil, in quotes if it needs them.
pub(super) fn name<'a>(sigil: &'a str, name: &'a str) -> impl Display + 'a {
    from_fn(move |f| {
        if is_plain_name(name) { write!(f, "{sigil}{name}") } else { write!(f, "{sigil}{}", quoted(name.as_bytes())) }
    })
}

pub(super) fn quoted(bytes: &[u8]) -> impl Display + '_ {
    from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte as char)?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

impl Pool {
    /// A type as the IR spells it.
    pub fn show(&self, ty: Type) -> impl Display + '_ {
        from_fn(move |f| self.write_type(ty, f))
    }

    fn write_type(&self, ty: Type, f: &mut Formatter<'_>) -> fmt::Result {
        match &self[ty] {
            TypeData::Void => f.write_str("void"),
            TypeData::Int(bits) => write!(f, "i{bits}"),
            TypeData::Float(kind) => f.write_str(kind.name()),
            TypeData::Ptr(0) => f.write_str("ptr"),
            TypeData::Ptr(space) => write!(f, "ptr addrspace({space})"),
            TypeData::Vector(element, lanes) => write!(f, "<{lanes} x {}>", self.show(*element)),
            TypeData::Array(element, length) => write!(f, "[{length} x {}]", self.show(*element)),
            TypeData::Struct { name: Some(text), .. } => name("%", text).fmt(f),
            TypeData::Struct { fields, .. } => {
                self.write_members(ty, f, fields.len(), &|index, f| self.write_type(fields[index], f))
            }
            TypeData::Metadata => f.write_str("metadata"),
            TypeData::Opaque(text) => f.write_str(text),
        }
    }

    fn write_members(
        &self,
        ty: Type,
        f: &mut Formatter<'_>,
        count: usize,
        member: &dyn Fn(usize, &mut Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        let (open, close) = match self[ty] {
            TypeData::Vector(..) => ("<", ">"),
            TypeData::Struct { packed: true, .. } => ("<{ ", " }>"),
            TypeData::Struct { .. } => ("{ ", " }"),
            _ => ("[", "]"),
        };
        f.write_str(open)?;
        for index in 0..count {
            f.write_str(if index == 0 { "" } else { ", " })?;
            member(index, f)?;
        }
        f.write_str(close)
    }

    /// A constant without its type.
    pub(super) fn show_const<'a>(&'a self, constant: Const, module: &'a Module) -> impl Display + 'a {
        from_fn(move |f| self.write_const(constant, module, f))
    }

    fn write_const(&self, constant: Const, module: &Module, f: &mut Formatter<'_>) -> fmt::Result {
        let ty = self.const_type(constant);
        let typed = |part| {
            from_fn(move |f| write!(f, "{} {}", self.show(self.const_type(part)), self.show_const(part, module)))
        };
        match self[constant] {
            ConstData::Int(value) if ty == Type::I1 => (value == 1).fmt(f),
            ConstData::Int(value) => sign_extend(value, self.bits(ty) as u32).fmt(f),
            ConstData::WideInt(ref words) => {
                f.write_str("u0x")?;
                words.iter().rev().try_for_each(|word| write!(f, "{word:016X}"))
            }
            ConstData::Float(bits) => self.write_float(constant, bits, f),
            ConstData::Zero => f.write_str(if self.address_space(ty).is_some() { "null" } else { "zeroinitializer" }),
            ConstData::Undef => f.write_str("undef"),
            ConstData::Address(global, 0) => name("@", &module[global].name).fmt(f),
            ConstData::Address(global, offset) => {
                write!(f, "getelementptr (i8, {} {}, i64 {offset})", self.show(ty), name("@", &module[global].name))
            }
            ConstData::BlockAddress(address) => {
                let block = &module.block_addresses[address];
                write!(f, "blockaddress({}, {})", name("@", &module[block.function].name), name("%", &block.label))
            }
            ConstData::Bytes(ref bytes) => {
                write!(f, "{}{}", if ty == Type::METADATA { '!' } else { 'c' }, quoted(bytes))
            }
            ConstData::Aggregate(ref members) => {
                self.write_members(ty, f, members.len(), &|index, f| typed(members[index]).fmt(f))
            }
            ConstData::Splat(lane) => write!(f, "splat ({})", typed(lane)),
            ConstData::Expr(expression) => match expression {
                ConstExpr::Cast(op, value) => write!(f, "{} ({} to {})", op.name(), typed(value), self.show(ty)),
                ConstExpr::Binary(op, left, right) => write!(f, "{} ({}, {})", op.name(), typed(left), typed(right)),
                ConstExpr::Offset(base, offset) => write!(f, "getelementptr (i8, {}, i64 {offset})", typed(base)),
                ConstExpr::ICmp(test, left, right) => {
                    write!(f, "icmp {} ({}, {})", test.name(), typed(left), typed(right))
                }
                ConstExpr::Select(condition, if_true, if_false) => {
                    write!(f, "select ({}, {}, {})", typed(condition), typed(if_true), typed(if_false))
                }
            },
        }
    }

    /// Decimals are used only where they are exact and short. Rust's own printing of floats would weigh on the download.
    fn write_float(&self, constant: Const, bits: u128, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(value) = self.as_float(constant) {
            let sixteenths = (value.abs() * 16.0) as u32;
            if f64::from(sixteenths) != value.abs() * 16.0 {
                return write!(f, "0x{:016X}", value.to_bits());
            }
            let (sign, fraction) =
                (if value.is_sign_negative() { "-" } else { "" }, format!("{:04}", sixteenths % 16 * 625));
            return write!(f, "{sign}{}.{:0<1}", sixteenths / 16, fraction.trim_end_matches('0'));
        }
        match self.float_kind(self.const_type(constant)) {
            Some(FloatKind::Half) => write!(f, "0xH{bits:04X}"),
            Some(FloatKind::BFloat) => write!(f, "0xR{bits:04X}"),
            Some(FloatKind::X86Fp80) => write!(f, "0xK{bits:020X}"),
            Some(FloatKind::PpcFp128) => write!(f, "0xM{:032X}", bits.rotate_left(64)),
            _ => write!(f, "0xL{:032X}", bits.rotate_left(64)),
        }
    }
}
