//! Lets the hardware count the trips of a loop, where their number is known when it starts.

use super::divide;
use super::induction::{ExitTest, Induction};
use super::loops::{SimpleLoop, add_preheaders, simple_loops};
use crate::diagnostics::{Remark, Span};
use crate::graph::{Block, CfgAnalyses};
use crate::ir::TlsModel;
use crate::lir::{Builder, Cond, Flags, Function, LirPassCx, Op, Type, Value};

/// How many dominators of a loop are searched for the test that guards it.
const MAX_GUARD_DISTANCE: usize = 8;

enum Blocker {
    Call(Span),
    InlineAsm(Span),
    NoCounter,
    /// The count may be one that the hardware cannot hold.
    MayWrap,
    TooDeep,
}

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if cx.subtarget.properties().hardware_loops == 0 {
        return;
    }
    let analyses = add_preheaders(func);
    let mut b = Builder::new(func, cx.subtarget);
    let loops = simple_loops(b.func, &analyses.loops);
    for &this in &loops {
        b.span = this.span(b.func);
        let outcome = convert(&mut b, &analyses, this);
        cx.log.remark(|| match outcome {
            Ok(level) => Remark::done(
                b.span,
                format!("this loop became hardware loop {level}, which needs no compare and no branch"),
            ),
            Err(blocker) => explain(b.span, blocker),
        });
    }
    if !loops.is_empty() {
        func.sweep();
    }
}

fn explain(span: Span, blocker: Blocker) -> Remark {
    let missed = |why: &str| Remark::missed(span, format!("this is not a hardware loop: {why}"));
    match blocker {
        Blocker::Call(call) => missed("it makes a call").label(call, "the callee may use the loop registers"),
        Blocker::InlineAsm(asm) => missed("it holds inline assembly").label(asm, "this may use the loop registers"),
        Blocker::NoCounter => missed("its trip count is not known when it starts")
            .help("end the loop by comparing a 32-bit counter that has a constant step with a loop-invariant bound"),
        Blocker::MayWrap => missed("its counter may wrap around")
            .help("use a signed counter, or test before the loop that it runs at least once"),
        Blocker::TooDeep => missed("the loops inside it take all of the loop registers").routine(),
    }
}

fn convert(b: &mut Builder<'_>, analyses: &CfgAnalyses, this: SimpleLoop) -> Result<u8, Blocker> {
    let mut level = 0;
    for &node in analyses.loops.blocks(this.id).iter().flat_map(|&block| &b.func[block].body) {
        match b.func.op(node) {
            Op::Call(_) => return Err(Blocker::Call(b.func[node].span)),
            Op::Asm(_) => return Err(Blocker::InlineAsm(b.func[node].span)),
            // The dynamic models call `__tls_get_addr`.
            Op::ThreadLocal(symbol) if b.func.symbols[symbol].tls_model < Some(TlsModel::InitialExec) => {
                return Err(Blocker::Call(b.func[node].span));
            }
            Op::LoopStart(inner) => level = level.max(inner + 1),
            _ => {}
        }
    }
    if level >= b.subtarget.properties().hardware_loops {
        return Err(Blocker::TooDeep);
    }
    let induction = Induction::of(b.func, analyses, this).ok_or(Blocker::NoCounter)?;
    let test = induction.test.ok_or(Blocker::NoCounter)?;
    b.at_end_of(this.preheader, |b| {
        let trips = if test.cond == Cond::Ne {
            trips_to_equal(b, analyses, this, &induction, test)?
        } else {
            trips_to_pass(b, test)?
        };
        b.emit(Op::LoopStart(level), Type::Void, &[trips]);
        Ok(())
    })?;
    let branch = b.func.terminator(induction.latch);
    b.func[branch].op = Op::LoopEnd(level);
    b.func.set_args(branch, &[]);
    if b.func[induction.latch].successors[0].block != this.header {
        b.func[induction.latch].successors.swap(0, 1);
    }
    Ok(level)
}

fn trips_to_equal(
    b: &mut Builder<'_>,
    analyses: &CfgAnalyses,
    this: SimpleLoop,
    induction: &Induction,
    test: ExitTest,
) -> Result<Value, Blocker> {
    let (distance, stride) = (test.distance(b), test.counter.step.abs());
    let twos = stride.trailing_zeros();
    // A loop that must end, and has no other exit, has to hit its bound exactly.
    let safe_stride = if induction.has_one_exit { induction.safe_stride(b.func, analyses, this) } else { 0 };
    let must_arrive = safe_stride > 0 || b.func.bits(distance).trailing_zeros() >= twos;
    let is_short = safe_stride >= if twos == 0 { 1 } else { stride };
    if is_short
        || (must_arrive
            && (twos == 0 || stride == 1 << twos)
            && is_not_zero(b.func, analyses, this.preheader, distance))
    {
        return Ok(divide::exact(b, distance, stride, false));
    } else if !must_arrive || twos == 0 {
        return Err(Blocker::MayWrap);
    }
    // The counter may go all the way round, so the trips after the first are counted, modulo its period.
    let after_first = b.imm(Op::Add, distance, -stride);
    let scaled = divide::exact(b, after_first, stride >> twos, false);
    let repeats = b.imm(Op::LShr, scaled, twos.into());
    Ok(b.imm(Op::Add, repeats, 1))
}

/// Whether its bits, or a branch on the way to `block`, rule out zero.
fn is_not_zero(func: &Function, analyses: &CfgAnalyses, block: Block, value: Value) -> bool {
    let rules_out_zero = |to: Block| {
        let [from] = func[to].predecessors[..] else { return None };
        let branch = Some(func.terminator(from)).filter(|&last| func.op(last) == Op::Branch)?;
        let compare = func.arg(branch, 0);
        let (Op::Cmp(cond), &[left, right]) = (func.op(compare), func.args(compare)) else { return None };
        let cond = if func[from].successors[0].block == to { cond } else { cond.inverse() };
        let is_difference =
            func.op(value) == Op::Sub && (func.args(value) == [left, right] || func.args(value) == [right, left]);
        Some(if is_difference { !cond.holds(0, 0) } else { left == value && !cond.holds(0, func.constant(right)?) })
    };
    let above = std::iter::successors(Some(block), |&at| analyses.dominators.parent(at));
    func.bits(value).one != 0 || above.take(MAX_GUARD_DISTANCE).any(|to| rules_out_zero(to) == Some(true))
}

/// For a loop that goes on while its counter is short of the bound.
fn trips_to_pass(b: &mut Builder<'_>, test: ExitTest) -> Result<Value, Blocker> {
    let ExitTest { counter, cond, bound, offset, .. } = test;
    let (rises, stride) = (counter.step > 0, counter.step.abs());
    let is_inclusive = cond.holds(0, 0);
    if cond == Cond::Eq || cond.holds(0, 1) != rises {
        return Err(Blocker::NoCounter);
    }
    let bits = b.func.bits(bound);
    let ((least, greatest), (floor, ceiling)) = match cond.is_signed() {
        true => (bits.signed_range(Type::I32), (i64::from(i32::MIN), i64::from(i32::MAX))),
        false => ((bits.one as i64, bits.unsigned_max(Type::I32) as i64), (0, u32::MAX.into())),
    };
    let room: i64 = if rises { ceiling - greatest } else { least - floor };
    let no_wrap = if cond.is_signed() { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
    let is_flagged =
        offset == counter.step && (rises || cond.is_signed()) && b.func[counter.next].flags.contains(no_wrap);
    // The counter must not jump over the end of its range, nor take every value in it.
    if !is_flagged && room < (stride - 1 + i64::from(is_inclusive)).max(1) {
        return Err(Blocker::MayWrap);
    }
    let first = b.imm(Op::Add, counter.start, offset);
    let end = b.imm(Op::Add, bound, i64::from(is_inclusive) * counter.step.signum());
    let farther = [[Op::UMin, Op::UMax], [Op::SMin, Op::SMax]][usize::from(cond.is_signed())][usize::from(rises)];
    let end = b.binary(farther, end, first);
    let distance = if rises { b.binary(Op::Sub, end, first) } else { b.binary(Op::Sub, first, end) };
    let rounded_up = b.imm(Op::Add, distance, stride - 1);
    let repeats = divide::unsigned(b, rounded_up, stride as u64);
    Ok(b.imm(Op::Add, repeats, 1))
}
