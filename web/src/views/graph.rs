//! The control-flow graph.

use backlit_views::graph::{Edge, Graph, LINE_HEIGHT, Node, PADDING};
use backlit_views::{Language, Line};
use yew::prelude::*;

use super::lit_class;
use crate::highlight;

pub fn graph(graph: &Graph, lit: u32) -> Html {
    let edge = |edge: &Edge| html!(<path class={classes!("edge", edge.back.then_some("back"))} d={edge.path.clone()} marker-end="url(#arrow)" />);
    let line = |line: &Line| html!(<div class={classes!(lit_class(line.origin, lit))} data-origin={line.origin.to_string()}>{highlight::code(&line.text, Language::Llvm)}</div>);
    let node = |(index, node): (usize, &Node)| {
        let Node { name, lines, x, y, width, height } = node;
        let successors: Vec<&str> = graph
            .edges
            .iter()
            .filter(|edge| edge.from == index)
            .map(|edge| graph.nodes[edge.to].name.as_str())
            .collect();
        html! {
            <li ~style={format!("left:{x}px;top:{y}px;width:{width}px;height:{height}px")}>
                <strong>{name}</strong>
                {for lines.iter().map(line)}
                if !successors.is_empty() { <span class="spoken">{format!("Goes to {}", successors.join(", "))}</span> }
            </li>
        }
    };
    let Graph { width, height, .. } = graph;
    html! {
        <div class="graph" ~style={format!("width:{width}px;--line:{LINE_HEIGHT}px;--padding:{PADDING}px")}>
            <svg width={width.to_string()} height={height.to_string()} aria-hidden="true">
                <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" /></marker>
                {for graph.edges.iter().map(edge)}
            </svg>
            <ul aria-label="Blocks">{for graph.nodes.iter().enumerate().map(node)}</ul>
        </div>
    }
}
