//! The graph of a symmetric matrix: a vertex for each variable, and an edge for each entry off the diagonal.

use alloc::vec::Vec;
use core::ops::Range;

use crate::door::error::{Error, Result};
use crate::door::memory::{listed, with_room};
use crate::sparse::lists::{counts_to_starts, push, zeros};

/// The most vertices and edges together. The orderings' working lists must have `u32` indices too.
const LARGEST: usize = 1 << 30;

/// Each vertex's neighbours, one list after another. An edge is in the lists of both its ends.
#[derive(Clone)]
pub(super) struct Graph {
    pub starts: Vec<u32>,
    pub neighbours: Vec<u32>,
}

impl Graph {
    /// No vertices yet, and room for so many. [`close`](Self::close) ends each one's list.
    #[inline]
    pub fn with_room(vertices: usize, neighbours: usize) -> Result<Self> {
        if vertices.saturating_add(neighbours) > LARGEST {
            return Err(Error::OutOfMemory);
        }
        let (mut starts, neighbours) = (with_room(vertices + 1)?, with_room(neighbours)?);
        starts.push(0);
        Ok(Self { starts, neighbours })
    }

    #[inline]
    pub fn close(&mut self) {
        self.starts.push(self.neighbours.len() as u32);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where the list of `v` is.
    #[inline]
    pub fn edges(&self, v: usize) -> Range<usize> {
        self.starts[v] as usize..self.starts[v + 1] as usize
    }

    #[inline]
    pub fn of(&self, v: usize) -> &[u32] {
        &self.neighbours[self.edges(v)]
    }

    /// The graph with an edge from each v to all of `rows(v)`, which ascend and hold `most` items in all.
    /// Its lists ascend too.
    pub fn symmetric<'a>(
        n: usize,
        most: usize,
        rows: impl Fn(usize) -> [&'a [u32]; 2],
    ) -> Result<Self> {
        let one_way = Self::merged(n, most, rows)?;
        if one_way.is_symmetric()? {
            return Ok(one_way);
        }
        let back = one_way.reversed()?;
        Self::merged(n, 2 * back.neighbours.len(), |v| {
            [one_way.of(v), back.of(v)]
        })
    }

    fn merged<'a>(n: usize, most: usize, rows: impl Fn(usize) -> [&'a [u32]; 2]) -> Result<Self> {
        let mut graph = Self::with_room(n, most)?;
        for v in 0..n {
            let [mut a, mut b] = rows(v);
            while let (Some(&x), Some(&y)) = (a.first(), b.first()) {
                if x.min(y) != v as u32 {
                    graph.neighbours.push(x.min(y));
                }
                (a, b) = (&a[usize::from(x <= y)..], &b[usize::from(y <= x)..]);
            }
            let rest = if a.is_empty() { b } else { a };
            (graph.neighbours).extend(rest.iter().filter(|&&u| u != v as u32));
            graph.close();
        }
        Ok(graph)
    }

    /// In a symmetric graph, going through all the lists in order meets each list's items in order.
    #[inline]
    fn is_symmetric(&self) -> Result<bool> {
        let mut next = listed(self.starts.iter().copied())?;
        Ok((0..self.len()).all(|v| {
            self.of(v).iter().all(|&u| {
                let at = next[u as usize];
                next[u as usize] += 1;
                at < self.starts[u as usize + 1] && self.neighbours[at as usize] == v as u32
            })
        }))
    }

    #[inline]
    fn reversed(&self) -> Result<Self> {
        let mut starts = zeros::<u32>(self.len() + 1)?;
        let mut neighbours = zeros(self.neighbours.len())?;
        self.neighbours
            .iter()
            .for_each(|&u| starts[u as usize] += 1);
        counts_to_starts(&mut starts);
        let mut next = listed(starts.iter().copied())?;
        for v in 0..self.len() {
            for &u in self.of(v) {
                neighbours[next[u as usize] as usize] = v as u32;
                next[u as usize] += 1;
            }
        }
        Ok(Self { starts, neighbours })
    }

    /// The graph among `vertices`, numbered as they are listed.
    #[inline]
    pub fn among(&self, vertices: &[u32]) -> Result<Self> {
        let (numbers, mut part) = self.numbered(vertices, 1)?;
        for &v in vertices {
            let inside = self.of(v as usize).iter().map(|&u| numbers[u as usize]);
            (part.neighbours).extend(inside.filter_map(|number| number.checked_sub(1)));
            part.close();
        }
        Ok(part)
    }

    /// The same, followed by their *halo*: their other neighbours, with only the edges that lead back.
    #[inline]
    pub fn with_halo(&self, vertices: &[u32]) -> Result<Self> {
        let (mut numbers, mut part) = self.numbered(vertices, 2)?;
        let (mut halo, inside) = (Vec::new(), 1..=vertices.len() as u32);
        for &v in vertices {
            for &u in self.of(v as usize) {
                if numbers[u as usize] == 0 {
                    push(&mut halo, u)?;
                    numbers[u as usize] = (vertices.len() + halo.len()) as u32;
                }
                part.neighbours.push(numbers[u as usize] - 1);
            }
            part.close();
        }
        (part.starts.try_reserve(halo.len())).map_err(|_| Error::OutOfMemory)?;
        for v in halo {
            let all = self.of(v as usize).iter().map(|&u| numbers[u as usize]);
            (part.neighbours).extend(all.filter(|u| inside.contains(u)).map(|u| u - 1));
            part.close();
        }
        Ok(part)
    }

    /// The place of each of `vertices` counted from 1, and a graph with room for `copies` of their lists.
    #[inline]
    fn numbered(&self, vertices: &[u32], copies: usize) -> Result<(Vec<u32>, Self)> {
        let (mut numbers, mut edges) = (zeros(self.len())?, 0);
        for (k, &v) in vertices.iter().enumerate() {
            numbers[v as usize] = k as u32 + 1;
            edges += self.edges(v as usize).len();
        }
        Ok((numbers, Self::with_room(vertices.len(), copies * edges)?))
    }
}
