//! The pass `interleaved-access`: a wide load whose users each take every nth lane becomes `vld2`, `vld3` or `vld4`, and
//! the store of a shuffle that interleaves becomes `vst2` and its kin. It runs while vectors still have their full length.

use rustc_hash::FxHashMap;

use crate::diagnostics::Remark;
use crate::lir::{Builder, Call, Effects, Function, LirPassCx, Op, Part, Signature, Type, Value, Values};
use crate::mir::MemAccess;

/// Records in memory.
#[derive(Clone, Copy)]
struct Group {
    fields: u32,
    records: u32,
    /// The type of a register with one field of some of them.
    register: Type,
    access: MemAccess,
}

pub(in crate::targets::arm) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if !func.has_vectors {
        return;
    }
    let (uses, mut shuffles) = (func.use_counts(), FxHashMap::<Value, Values>::default());
    for node in func.order.iter().flat_map(|&block| &func[block].body) {
        if let Op::Shuffle(_) = func.op(*node) {
            shuffles.entry(func.arg(*node, 0)).or_default().push(*node);
        }
    }
    let (mut b, mut replaced) = (Builder::new(func, cx.subtarget), FxHashMap::default());
    for block in b.func.order.clone() {
        b.rewrite_block(block, &mut |b, node| {
            let made = match (b.func.op(node), shuffles.get(&node)) {
                (Op::Load(access, _), Some(users)) if users.len() == uses[node] as usize => {
                    load(b, node, b.func[access], users, &mut replaced).map(|fields| ("load", "vld", fields))
                }
                (Op::Store(access), _) => store(b, node, b.func[access]).map(|fields| ("store", "vst", fields)),
                _ => {
                    let Some(field) = replaced.remove(&node) else { return true };
                    b.func.replace(node, field);
                    return false;
                }
            };
            let Some((kind, stem, fields)) = made else { return true };
            cx.log.remark(|| {
                Remark::done(b.span, format!("this {kind} of records with {fields} fields became `{stem}{fields}`"))
            });
            false
        });
    }
    func.sweep();
}

/// The ways to see an access as records whose fields each fill whole registers.
fn groups(b: &Builder<'_>, ty: Type, access: MemAccess) -> impl Iterator<Item = Group> + use<> {
    let size = ty.lane_bits() / 8;
    let group = |fields: u32| {
        let records = access.size / (fields * size);
        let register = b.subtarget.vector_register_type(ty.with_lanes(records.max(1)))?;
        let is_whole =
            records * fields * size == access.size && records.is_power_of_two() && records >= register.lanes();
        (is_whole && size < 8 && access.align >= size && !access.is_ordered()).then_some(Group {
            fields,
            records,
            register,
            access,
        })
    };
    [2, 3, 4].map(group).into_iter().flatten()
}

/// The number that each pick exceeds `expected` of its place by, if it is the same for all.
fn common_start(picks: impl Iterator<Item = Option<u32>>, expected: impl Fn(u32) -> u32) -> Option<u32> {
    let mut starts = picks.zip(0..).filter_map(|(pick, place)| Some(pick?.checked_sub(expected(place))));
    let first = starts.next()??;
    starts.all(|start| start == Some(first)).then_some(first)
}

fn picks_of(func: &Function, node: Value) -> Option<Vec<Option<u32>>> {
    if let Op::Shuffle(list) = func.op(node) { Some(func.picks(list)) } else { None }
}

fn load(
    b: &mut Builder<'_>,
    node: Value,
    access: MemAccess,
    users: &[Value],
    replaced: &mut FxHashMap<Value, Value>,
) -> Option<u32> {
    let (group, wanted) = groups(b, b.ty(node), access).find_map(|group| {
        let field = |&user: &Value| {
            let picks = picks_of(b.func, user).filter(|picks| picks.len() as u32 == group.records)?;
            common_start(picks.into_iter(), |place| place * group.fields).filter(|&field| field < group.fields)
        };
        Some((group, users.iter().map(field).collect::<Option<Vec<u32>>>()?))
    })?;
    let address = b.func.arg(node, 0);
    let loaded: Vec<Values> =
        (0..group.records / group.register.lanes()).map(|nth| call(b, group, address, nth, &[])).collect();
    for (&user, field) in users.iter().zip(wanted) {
        let pieces: Values = loaded.iter().map(|fields| fields[field as usize]).collect();
        replaced.insert(user, b.join(&pieces));
    }
    Some(group.fields)
}

fn store(b: &mut Builder<'_>, node: Value, access: MemAccess) -> Option<u32> {
    let (address, value) = (b.func.arg(node, 0), b.func.arg(node, 1));
    let (picks, sources) = (picks_of(b.func, value)?, Values::from_slice(b.func.args(value)));
    let available = sources.len() as u32 * b.ty(sources[0]).lanes();
    let (group, starts) = groups(b, b.ty(value), access).find_map(|group| {
        let start = |field: u32| {
            let own =
                picks.iter().copied().skip(field as usize).step_by(group.fields as usize).take(group.records as usize);
            common_start(own, |place| place).filter(|start| start + group.records <= available)
        };
        Some((group, (0..group.fields).map(start).collect::<Option<Vec<u32>>>()?))
    })?;
    let lanes = group.register.lanes();
    for nth in 0..group.records / lanes {
        let piece = |&start: &u32| b.shuffle(&sources, (0..lanes).map(|lane| Some(start + nth * lanes + lane)));
        let fields: Values = starts.iter().map(piece).collect();
        call(b, group, address, nth, &fields);
    }
    Some(group.fields)
}

/// One instruction's share of the access. With no `stored` fields it is a load.
fn call(b: &mut Builder<'_>, group: Group, address: Value, nth: u32, stored: &[Value]) -> Values {
    let size = group.fields * group.register.bytes();
    let (address, access) = b.piece(address, group.access, u64::from(nth * size), size);
    let args: Values =
        [address].into_iter().chain(stored.iter().copied()).chain([b.word(access.align.into())]).collect();
    let (stem, effects, results) =
        if stored.is_empty() { ("vld", Effects::Reads, group.fields) } else { ("vst", Effects::Any, 0) };
    let mut signature = Signature {
        params: args.iter().zip(0..).map(|(&arg, index)| Part::plain(b.ty(arg), index)).collect(),
        results: (0..results).map(|_| Part::plain(group.register, 0)).collect(),
        ..Signature::default()
    };
    signature.params[0].address_space = Some(0);
    let intrinsic = format!("llvm.arm.neon.{stem}{}", group.fields).into();
    b.call(Call { signature, intrinsic, effects, ..Call::default() }, &args)
}
