//! Inline assembly: matches its constraints with its operands and results.

use super::passing::PassedForm;
use super::{Legalizer, Lowered};
use crate::ir;
use crate::lir::builder::Values;
use crate::lir::{AsmOperand, AsmRole, InlineAsm, Op, Type};
use crate::mir::MemFlags;

impl Legalizer<'_> {
    pub fn inline_asm(&mut self, data: &ir::InstData, asm: &ir::InlineAsm, params: &[ir::Param]) -> Lowered {
        let mut made = InlineAsm { text: asm.template.to_string(), operands: Vec::new(), clobbers: Vec::new() };
        let (mut args, mut fields) = (data.args.iter().zip(params), self.fields(data.ty).into_iter());
        let (mut inputs, mut outputs) = (Values::new(), Vec::new());
        for written in asm.constraints.split(',').filter(|written| !written.is_empty()) {
            if let Some(clobber) = written.strip_prefix('~') {
                made.clobbers.push(clobber.trim_matches(['{', '}']).to_owned());
                continue;
            }
            let constraint = written.trim_start_matches(['=', '&', '*', '%']);
            let prefix = &written[..written.len() - constraint.len()];
            let is_indirect = prefix.contains('*');
            let is_stored = is_indirect && prefix.contains('=') && needs_register(asm, constraint, made.operands.len());
            let role = match constraint.parse() {
                _ if is_indirect && !is_stored => AsmRole::Memory,
                _ if prefix.contains('=') => AsmRole::Output { early_clobber: prefix.contains('&') },
                Ok(output) => AsmRole::Tied(output),
                Err(_) => AsmRole::Input,
            };
            let is_output = |role| matches!(role, AsmRole::Output { .. });
            let arg = if is_output(role) && !is_stored { None } else { args.next() };
            let ty = match arg {
                Some((_, param)) if is_stored => param.pointee,
                Some((&arg, _)) => Some(self.source.type_of(arg)),
                None if is_output(role) && !is_stored => fields.next().map(|(ty, _)| ty),
                None => None,
            };
            let is_tied_well = match role {
                AsmRole::Tied(output) => {
                    made.operands.get(usize::from(output)).is_some_and(|tied| is_output(tied.role))
                }
                _ => true,
            };
            let (Some(ty), true) = (ty, is_tied_well) else {
                return self.unsupported("inline assembly whose constraints do not match its operands");
            };
            let form @ PassedForm { scalar, count, .. } = self.operand_form(ty)?;
            let pieces = scalar.count * count;
            let is_tuple = !self.b.subtarget.intrinsics_take_whole_vectors() && scalar.bits >= 32 && pieces <= 32;
            if !(pieces == 1 || is_tuple) || scalar.part == Type::I1 {
                return self
                    .unsupported(format_args!("the inline assembly operand `{written}`: no register fits its type"));
            }
            let arg = arg.map(|(&arg, _)| arg);
            if let (Some(arg), false) = (arg, is_stored) {
                let parts = self.value(arg)?;
                for mut value in self.pack_passed(parts, ty, form) {
                    if self.b.func.constant(value).is_some() && !scalar.part.is_float() {
                        value = self.b.extend_low(value, scalar.bits, crate::lir::Extension::Sign);
                    }
                    inputs.push(value);
                }
            } else {
                outputs.push((ty, form, arg));
            }
            let parts = pieces as u8 + u8::from(self.b.is_passed_in_halves(scalar.part));
            made.operands.push(AsmOperand { role, constraint: constraint.to_owned(), parts });
        }
        if args.next().is_some() || fields.next().is_some() {
            return self.unsupported("inline assembly whose constraints do not match its operands");
        }
        let piece_types = |form: PassedForm| std::iter::repeat_n(form.scalar.part, form.scalar.count * form.count);
        let types: Vec<Type> = outputs.iter().flat_map(|&(_, form, _)| piece_types(form)).collect();
        let op = Op::Asm(self.b.func.asms.push(made));
        let mut results = self.b.emit_split(op, &types, &inputs).into_iter();
        let mut returned = Values::new();
        for (ty, form, pointer) in outputs {
            let parts = self.unpack_passed(results.by_ref().take(piece_types(form).len()).collect(), ty, form);
            match pointer {
                Some(pointer) => {
                    let address = self.single(pointer)?;
                    let access = ir::Access::plain(self.pool.align_of(ty));
                    let mem_access = self.access(MemFlags::STORE, pointer, self.pool.store_size(ty), &access);
                    self.store(ty, &parts, address, mem_access);
                }
                None => returned.extend(parts),
            }
        }
        Ok(returned)
    }
}

/// Whether an output that is given as a pointer is made in a register and stored afterwards. That is so if an input is
/// tied to it, as for C's `"+g"`, or if none of its constraint's letters allows memory.
fn needs_register(asm: &ir::InlineAsm, constraint: &str, number: usize) -> bool {
    let allows_memory = !constraint.starts_with('{') && constraint.contains(['m', 'o', 'g', 'Q', 'U', 'X']);
    !allows_memory || asm.constraints.split(',').any(|other| other.parse() == Ok(number))
}
