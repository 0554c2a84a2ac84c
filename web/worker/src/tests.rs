//! A session that has seen other versions of a text answers as a new one does, and its answers survive being sent.

use backlit_core::Target;
use backlit_views::{Answer, Content, Query, View, code, from_bytes, packets, to_bytes};

use crate::plan::compile_options;
use crate::session::Session;

const FUNCTIONS: usize = 3;
const EDITS: usize = 40;
const VIEWS: [View; 9] = {
    use View::*;
    [Code, Passes, Remarks, Packets, Loops, Bits, Graph, Compare, Pressure]
};

fn function(number: usize) -> String {
    format!(
        "define void @f{number}(ptr %p, i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = mul i32 %old, 1{number}
  store i32 %new, ptr %at
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}}
"
    )
}

/// A seeded source of numbers below a bound.
fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    }
}

/// Changes a constant, moves lines, or breaks a function.
fn edit(source: &str, random: &mut impl FnMut(usize) -> usize) -> String {
    let edits =
        [("%old, 1", "%old, 17"), ("\n", "\n\n"), ("\n", " ; é\n"), ("  store", "  ; store"), ("%n\n", "%n0\n")];
    let (old, new) = edits[random(edits.len())];
    let places: Vec<usize> = source.match_indices(old).map(|(at, _)| at).collect();
    let Some(&at) = places.get(random(places.len().max(1))) else { return source.to_owned() };
    [&source[..at], new, &source[at + old.len()..]].concat()
}

fn new_session() -> Session {
    Session::new(|_, _| {})
}

#[test]
fn answers_after_edits_equal_fresh_ones() {
    for (seed, &target) in (1..).zip(Target::ALL) {
        let (mut random, mut session, mut query) = (random(seed), new_session(), Query::default());
        let original: String = (0..FUNCTIONS).map(function).collect();
        query.settings.target = Some(target);
        for step in 0..EDITS {
            // Starting again mends what was broken.
            query.source = edit(if step % 8 == 0 { &original } else { &query.source }, &mut random).into();
            query.focus.view = VIEWS[random(VIEWS.len())];
            query.focus.function = format!("f{}", random(FUNCTIONS + 1));
            query.focus.remarks.all_functions = random(2) == 0;
            query.focus.remarks.routine = random(2) == 0;

            let answer = session.answer(&from_bytes(&to_bytes(&query)).unwrap()).unwrap();
            assert_eq!(answer, new_session().answer(&query).unwrap(), "{query:?}");
            let sent = to_bytes(&answer);
            assert_eq!(to_bytes(&from_bytes::<Answer>(&sent).unwrap()), sent, "{query:?}");

            // The session leaves the details of other functions out of its reports, which must not show.
            let whole = || backlit_core::compile(&query.source, &compile_options(&query, &query.settings)).unwrap();
            match &answer.content {
                Content::Code(_) => assert_eq!(answer.content, code::code(&whole()).0, "{query:?}"),
                Content::Packets(_) => {
                    assert_eq!(answer.content, packets::packets(&whole(), &answer.function.name, &query.focus).0)
                }
                _ => {}
            }
        }
    }
}
