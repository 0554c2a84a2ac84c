//! Inline assembly: matches its constraints with its operands and results.

use super::passing::PassedForm;
use super::{Legalizer, Lowered};
use crate::ir;
use crate::lir::builder::Values;
use crate::lir::{AsmOperand, AsmRole, InlineAsm, Op, Type};

impl Legalizer<'_> {
    pub fn inline_asm(&mut self, data: &ir::InstData, asm: &ir::InlineAsm) -> Lowered {
        let mut made = InlineAsm { text: asm.template.to_string(), operands: Vec::new(), clobbers: Vec::new() };
        let (mut args, mut fields) = (data.args.iter(), self.fields(data.ty).into_iter());
        let (mut inputs, mut outputs) = (Values::new(), Vec::new());
        for written in asm.constraints.split(',').filter(|written| !written.is_empty()) {
            if let Some(clobber) = written.strip_prefix('~') {
                made.clobbers.push(clobber.trim_matches(['{', '}']).to_owned());
                continue;
            }
            let constraint = written.trim_start_matches(['=', '&', '*', '%']);
            let prefix = &written[..written.len() - constraint.len()];
            let role = match constraint.parse() {
                _ if prefix.contains('*') => AsmRole::Memory,
                _ if prefix.contains('=') => AsmRole::Output { early_clobber: prefix.contains('&') },
                Ok(output) => AsmRole::Tied(output),
                Err(_) => AsmRole::Input,
            };
            let is_output = |role| matches!(role, AsmRole::Output { .. });
            let arg = if is_output(role) { None } else { args.next().copied() };
            let ty =
                if is_output(role) { fields.next().map(|(ty, _)| ty) } else { arg.map(|arg| self.source.type_of(arg)) };
            let is_tied_well = match role {
                AsmRole::Tied(output) => {
                    made.operands.get(usize::from(output)).is_some_and(|tied| is_output(tied.role))
                }
                _ => true,
            };
            let (Some(ty), true) = (ty, is_tied_well) else {
                return self.unsupported("inline assembly whose constraints do not match its operands");
            };
            let form @ PassedForm { scalar, count, .. } = self.passed_form(ty, ir::CallingConvention::C)?;
            if scalar.count * count != 1 || scalar.part == Type::I1 {
                return self
                    .unsupported(format_args!("the inline assembly operand `{written}`: no register fits its type"));
            }
            if let Some(arg) = arg {
                let parts = self.value(arg)?;
                let mut value = self.to_passed_form(parts, ty, form)[0];
                if self.b.func.constant(value).is_some() && !scalar.part.is_float() {
                    value = self.b.extend_low(value, scalar.bits, crate::lir::Extension::Sign);
                }
                inputs.push(value);
            } else {
                outputs.push((ty, form));
            }
            let parts = 1 + u8::from(self.b.is_passed_in_halves(scalar.part));
            made.operands.push(AsmOperand { role, constraint: constraint.to_owned(), parts });
        }
        if args.next().is_some() || fields.next().is_some() {
            return self.unsupported("inline assembly whose constraints do not match its operands");
        }
        let (op, types): (_, Vec<Type>) =
            (Op::Asm(self.b.func.asms.push(made)), outputs.iter().map(|(_, form)| form.scalar.part).collect());
        let results = self.b.emit_split(op, &types, &inputs);
        let unpack = |(&result, (ty, form))| self.passed_form_to_parts([result][..].into(), ty, form);
        Ok(results.iter().zip(outputs).flat_map(unpack).collect())
    }
}
