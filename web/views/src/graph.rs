//! Lays out a control-flow graph in layers, from the top down. Lengths are in pixels, for a 12-pixel monospace font.

use backlit_api::report::{Stage, StageBlock};
use serde::{Deserialize, Serialize};

use crate::{Content, Line, Paging, origin_of};

pub const LINE_HEIGHT: i32 = 17;
pub const PADDING: i32 = 8;
const CHARACTER_WIDTH: f32 = 7.3;
const LAYER_GAP: i32 = 40;
const GAP: i32 = 22;
const MAX_BLOCKS: usize = 400;
const MAX_EDGES: usize = 1000;
/// A larger graph shows only the names of its blocks.
const MAX_BLOCKS_WITH_CODE: usize = 24;
const MAX_LINES: usize = 14;
const MAX_COLUMNS: usize = 52;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub width: i32,
    pub height: i32,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub lines: Vec<Line>,
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Whether it closes a loop.
    pub back: bool,
    /// An SVG path.
    pub path: String,
}

/// A block, or the place where an edge crosses a layer.
#[derive(Clone, Default)]
struct Vertex {
    layer: usize,
    width: i32,
    centre: i32,
    /// Whether it is a part of a back edge. Those keep to the left, and forward edges to the right.
    is_back: bool,
    above: Vec<usize>,
    below: Vec<usize>,
}

pub fn graph(stage: &Stage) -> (Content, Paging) {
    let blocks = &stage.blocks;
    let mut successors: Vec<Vec<usize>> =
        blocks.iter().map(|block| block.successors.iter().map(|&to| to as usize).collect()).collect();
    for targets in &mut successors {
        let mut seen = std::collections::HashSet::new();
        targets.retain(|&to| to < blocks.len() && seen.insert(to));
    }
    if blocks.is_empty() {
        return Content::nothing("The code has no blocks at this stage.");
    }
    if blocks.len() > MAX_BLOCKS || successors.iter().map(Vec::len).sum::<usize>() > MAX_EDGES {
        return Content::nothing(&format!("The graph is drawn for up to {MAX_BLOCKS} blocks and {MAX_EDGES} edges."));
    }
    let text: Vec<&str> = stage.text.lines().collect();
    let nodes = blocks.iter().map(|block| node(stage, &text, block)).collect();
    (Content::Graph(lay_out(nodes, &successors)), Paging::default())
}

fn node(stage: &Stage, text: &[&str], block: &StageBlock) -> Node {
    let is_code = |code: &str| !code.is_empty() && !code.starts_with("successors:") && !code.starts_with("liveins:");
    let body = (block.line + 1..=block.end_line).filter_map(|line| Some((line, text.get(line as usize - 1)?.trim())));
    let mut lines: Vec<Line> = body
        .filter(|(_, code)| is_code(code))
        .map(|(line, code)| Line { text: shortened(code), origin: origin_of(&stage.origins, line) })
        .collect();
    let (count, origin) = (lines.len(), lines.first().map_or(0, |line| line.origin));
    if stage.blocks.len() > MAX_BLOCKS_WITH_CODE {
        lines = vec![Line { text: format!("; {count} lines"), origin }];
    } else if count > MAX_LINES {
        lines.splice(
            MAX_LINES - 3..count - 2,
            [Line { text: format!("; … {} more", count - MAX_LINES + 1), origin: 0 }],
        );
    }
    let name = shortened(&block.name);
    let columns =
        lines.iter().map(|line| &line.text).chain([&name]).map(|text| text.chars().count()).max().unwrap_or(0);
    let width = (columns as f32 * CHARACTER_WIDTH) as i32 + 2 * PADDING;
    Node { name, width, height: (lines.len() as i32 + 1) * LINE_HEIGHT + 2 * PADDING, lines, ..Node::default() }
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(MAX_COLUMNS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn lay_out(mut nodes: Vec<Node>, successors: &[Vec<usize>]) -> Graph {
    let layers = layers(successors);
    let mut vertices: Vec<Vertex> = nodes
        .iter()
        .zip(&layers)
        .map(|(node, &layer)| Vertex { layer, width: node.width, ..Vertex::default() })
        .collect();
    let ends = successors.iter().enumerate().flat_map(|(from, targets)| targets.iter().map(move |&to| (from, to)));
    let routes: Vec<Vec<usize>> = ends.map(|(from, to)| route(&mut vertices, from, to)).collect();
    let width = place(&mut vertices);

    // Each layer's top, and its bottom.
    let mut bands = vec![(0, 0); layers.iter().max().map_or(0, |last| last + 1)];
    for (node, &layer) in nodes.iter().zip(&layers) {
        bands[layer].1 = node.height.max(bands[layer].1);
    }
    let mut height = LAYER_GAP / 2;
    for band in &mut bands {
        *band = (height, height + band.1);
        height = band.1 + LAYER_GAP;
    }
    for (node, vertex) in nodes.iter_mut().zip(&vertices) {
        (node.x, node.y) = (vertex.centre - node.width / 2, bands[vertex.layer].0);
    }
    let edges = routes.iter().map(|route| edge(route, &nodes, &vertices, &bands)).collect();
    Graph { width, height, nodes, edges }
}

/// Gives each block the length of the longest path to it that closes no loop.
fn layers(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut finished = Vec::new();
    let mut seen = vec![false; successors.len()];
    for root in 0..successors.len() {
        let mut stack = if std::mem::replace(&mut seen[root], true) { Vec::new() } else { vec![root] };
        while let Some(&block) = stack.last() {
            match successors[block].iter().find(|&&next| !seen[next]) {
                Some(&next) => {
                    seen[next] = true;
                    stack.push(next);
                }
                None => finished.extend(stack.pop()),
            }
        }
    }
    let mut layers = vec![0; successors.len()];
    let mut settled = vec![false; successors.len()];
    for &block in finished.iter().rev() {
        settled[block] = true;
        for &next in successors[block].iter().filter(|&&next| !settled[next]) {
            layers[next] = layers[next].max(layers[block] + 1);
        }
    }
    layers
}

/// The vertices of an edge, from its source to its target. A back edge climbs through the layers of both its ends too.
fn route(vertices: &mut Vec<Vertex>, from: usize, to: usize) -> Vec<usize> {
    let (start, end) = (vertices[from].layer, vertices[to].layer);
    let crossed: Vec<usize> = if start < end { (start + 1..end).collect() } else { (end..=start).rev().collect() };
    let mut route = vec![from];
    for layer in crossed {
        route.push(vertices.len());
        vertices.push(Vertex { layer, is_back: start >= end, ..Vertex::default() });
    }
    route.push(to);
    for pair in route.windows(2) {
        let (first, second) = (pair[0], pair[1]);
        if vertices[first].layer == vertices[second].layer {
            // The lane of a back edge keeps beside its block, and does not pull at it.
            let (block, lane) = (first.min(second), first.max(second));
            vertices[lane].above.push(block);
        } else {
            let (upper, lower) =
                if vertices[first].layer < vertices[second].layer { (first, second) } else { (second, first) };
            vertices[upper].below.push(lower);
            vertices[lower].above.push(upper);
        }
    }
    route
}

/// Moves every vertex towards its neighbours, sweeping down and up. Gives the width of the drawing.
fn place(vertices: &mut [Vertex]) -> i32 {
    let mut rows = vec![Vec::new(); vertices.iter().map(|vertex| vertex.layer + 1).max().unwrap_or(0)];
    for (index, vertex) in vertices.iter().enumerate() {
        rows[vertex.layer].push(index);
    }
    for downwards in [true, false, true] {
        for step in 0..rows.len() {
            let row = &rows[if downwards { step } else { rows.len() - 1 - step }];
            let mut preferred: Vec<(i32, usize)> = Vec::new();
            for &index in row {
                let vertex = &vertices[index];
                let neighbours = if downwards { &vertex.above } else { &vertex.below };
                let sum: i32 = neighbours.iter().map(|&other| vertices[other].centre).sum();
                vertices[index].centre = sum.checked_div(neighbours.len() as i32).unwrap_or(vertex.centre);
                preferred.push((vertices[index].centre - i32::from(vertices[index].is_back), index));
            }
            preferred.sort_unstable();
            spread(vertices, &preferred);
        }
    }
    let left = vertices.iter().map(|vertex| vertex.centre - vertex.width / 2).min().unwrap_or(0) - GAP;
    for vertex in vertices.iter_mut() {
        vertex.centre -= left;
    }
    vertices.iter().map(|vertex| vertex.centre + vertex.width / 2).max().unwrap_or(0) + GAP
}

/// Pushes the vertices of a layer apart, then shifts them all so that the blocks miss their preferred places evenly.
fn spread(vertices: &mut [Vertex], preferred: &[(i32, usize)]) {
    let (mut free, mut pushed, mut blocks) = (i32::MIN / 2, 0, 0);
    for &(place, index) in preferred {
        let vertex = &mut vertices[index];
        vertex.centre = place.max(free + vertex.width / 2);
        free = vertex.centre + vertex.width / 2 + GAP;
        if vertex.width > 0 {
            pushed += vertex.centre - place;
            blocks += 1;
        }
    }
    for &(_, index) in preferred {
        vertices[index].centre -= pushed / blocks.max(1);
    }
}

fn edge(route: &[usize], nodes: &[Node], vertices: &[Vertex], bands: &[(i32, i32)]) -> Edge {
    let (from, to) = (route[0], route[route.len() - 1]);
    let back = vertices[to].layer <= vertices[from].layer;
    // An edge meets its block on the side to which it goes, which keeps the ends of two edges apart.
    let port = |block: usize, towards: usize| {
        let reach = nodes[block].width / 2 - PADDING;
        vertices[block].centre
            + ((vertices[towards].centre - vertices[block].centre) / if back { 1 } else { 4 }).clamp(-reach, reach)
    };
    let (mut x, mut y) = (port(from, route[1]), bands[vertices[from].layer].1);
    let mut path = format!("M{x} {}V{y}", nodes[from].y + nodes[from].height);
    for (step, &index) in route.iter().enumerate().skip(1) {
        let last = step == route.len() - 1;
        let (top, bottom) = bands[vertices[index].layer];
        let next_x = if last { port(to, route[step - 1]) } else { vertices[index].centre };
        let (enter, leave) = if back && !last { (bottom, top) } else { (top, bottom) };
        let bend = match (enter == y, last) {
            (false, _) => (y + enter) / 2,
            (true, false) => y + LAYER_GAP / 2,
            (true, true) => y - LAYER_GAP / 2,
        };
        path += &format!("C{x} {bend} {next_x} {bend} {next_x} {enter}");
        if !last {
            path += &format!("V{leave}");
        }
        (x, y) = (next_x, leave);
    }
    Edge { from, to, back, path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_never_overlap_and_only_loops_point_up() {
        let successors = [vec![1, 4], vec![2, 3], vec![2, 3], vec![1, 5], vec![5], vec![], vec![5]];
        let nodes = (0..7).map(|index| Node { width: 60 + 30 * index, height: 40, ..Node::default() }).collect();
        let graph = lay_out(nodes, &successors);
        let back: Vec<_> = graph.edges.iter().filter(|edge| edge.back).map(|edge| (edge.from, edge.to)).collect();
        assert_eq!(back, [(2, 2), (3, 1)]);
        for (index, node) in graph.nodes.iter().enumerate() {
            assert!(node.x >= 0 && node.x + node.width <= graph.width && node.y + node.height <= graph.height);
            for other in graph.nodes[..index].iter().filter(|other| other.y == node.y) {
                assert!(node.x + node.width < other.x || other.x + other.width < node.x);
            }
        }
    }
}
