//! Relates opcodes by their syntax: the conditional form of an instruction is the same text after `if (p0)`.

use std::collections::HashMap;

use super::super::dump::Op;
use super::probe::{Probed, is_minus_one};
use super::{syntax, type_name};

pub struct Relations<'a> {
    /// The opcodes that are written alike. The one that the assembler means comes first.
    by_signature: HashMap<String, Vec<&'a Op>>,
    probed: &'a HashMap<u32, Probed>,
}

impl<'a> Relations<'a> {
    pub fn new(ops: &'a [Op], probed: &'a HashMap<u32, Probed>) -> Self {
        let mut by_signature: HashMap<String, Vec<&Op>> = HashMap::new();
        for op in ops.iter().filter(|op| probed[&op.number].assembles) {
            by_signature.entry(signature(op)).or_default().push(op);
        }
        for alike in by_signature.values_mut() {
            alike.sort_by_key(|op| (!probed[&op.number].becomes.is_empty(), op.name.starts_with("dup_")));
        }
        Relations { by_signature, probed }
    }

    /// Whether the reader of assembly needs this opcode: it does not if another one reads the same text.
    pub fn is_written(&self, op: &Op) -> bool {
        let signature = signature(op);
        if signature.contains(';') {
            return false;
        }
        let Some(alike) = self.by_signature.get(&signature) else { return false };
        // `r1:0 = #n` has one opcode for small numbers and one for the others.
        let distinct = self.probed[&op.number].becomes.is_empty() || op.name == "TFRI64_V4" || op.name == "A2_tfrpi";
        self.probed[&op.number].assembles && (alike[0].number == op.number || distinct)
    }

    pub fn of(&self, op: &Op) -> Vec<(&'static str, &'a str)> {
        let means_more = ["dup_", "RESTORE_", "SAVE_", "EH_", "PS_call", "PS_tailcall", "CALL"]
            .iter()
            .any(|start| op.name.starts_with(start));
        if !self.probed[&op.number].assembles || means_more || type_name(op) == "MAPPING" {
            return Vec::new();
        }
        let own = signature(op);
        let branches = op.has("branch") || op.has("return");
        let plain = "PredRegs) ";
        let hinted = |text: String| {
            let keyword = ["jumpr ", "jump ", ":raw"].into_iter().find(|word| branches && text.contains(word));
            let with_hint = keyword.map(|word| match word {
                ":raw" => text.replace(word, ":nt:raw"),
                _ => text.replace(word, &format!("{}:nt ", word.trim_end())),
            });
            with_hint.into_iter().chain([text]).collect()
        };
        let wanted: [(&str, Vec<String>); 5] = [
            ("if_true", hinted(format!("if ({plain}{own}"))),
            (
                "inverse",
                if own.contains("if (!") {
                    vec![]
                } else {
                    vec![own.replacen("if (", "if (!", 1).replace("!=#", "==#")]
                },
            ),
            ("dot_new", hinted(own.replacen(plain, "PredRegs.new) ", 1))),
            ("new_value", vec![format!("{own}.new")]),
            ("taken", if branches { vec![own.replace(":nt", ":t")] } else { vec![] }),
        ];
        // A return is a `jumpr` to the assembler, but not to the compiler.
        let same_family = |other: &&&Op| other.has("return") == op.has("return") && type_name(other) != "MAPPING";
        let find =
            |text: &String| if *text == own { None } else { self.by_signature.get(text)?.iter().find(same_family) };
        wanted
            .iter()
            .filter_map(|(relation, texts)| Some((*relation, texts.iter().find_map(find)?.name.as_str())))
            .collect()
    }
}

/// The syntax with the class of each register in it.
fn signature(op: &Op) -> String {
    syntax::fill(&syntax::of(op), |index| {
        if is_minus_one(op, index) { "-1".to_owned() } else { op.operands[index].class.clone() }
    })
}
