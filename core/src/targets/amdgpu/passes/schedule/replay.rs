//! Where XNACK may be on, a whole clause is run again after a page fault, so no load of it may overwrite an address.
//! A `KILL` after the clause keeps the addresses live. Without one, an `s_nop` may have to break the clause.

use super::graph::{Kind, MemoryKind};
use super::order::Order;
use super::pressure::Pressure;
use crate::mir::{Function, Inst, Operand, Operands, Place, op};

/// The function must already have this order.
pub(super) fn keep_addresses(func: &mut Function, order: &Order<'_>, limits: Pressure) {
    let nodes = &order.graph.nodes;
    for clause in order.nodes().chunk_by(|&first, &second| nodes[first].kind == nodes[second].kind) {
        let [_, .., last] = *clause else { continue };
        if !matches!(nodes[last].kind, Kind::Load(MemoryKind::Scalar | MemoryKind::Vector)) {
            continue;
        }
        let dying = clause.iter().flat_map(|&node| order.last_reads(node));
        let growth = dying.fold(Pressure::default(), |sum, value| sum + Pressure::one(value.file));
        if growth == Pressure::default() || order.during(order.position(last)).overflow(growth, limits).is_some() {
            continue;
        }
        let mut addresses = Operands::new();
        for read in clause.iter().flat_map(|&node| func[nodes[node].id].reads()) {
            let address = Operand::read_part(read.reg, read.sub);
            if read.reg.virt().is_some() && !read.is_def() && !addresses.contains(&address) {
                addresses.push(address);
            }
        }
        func.insert(
            Place::After(nodes[last].id),
            Inst::with_operands(op::KILL, addresses, func[nodes[last].id].origin),
        );
    }
}
