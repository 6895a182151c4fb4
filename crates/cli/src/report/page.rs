//! The HTML round the figures. Every piece of text passes through [`escaped`].

use std::io;

use plotters::style::RGBColor;

use super::canvas::Svg;
use crate::output::Writer;
use crate::terminal::printable;

const STYLE: &str = include_str!("style.css");
/// Nothing on the page may run, or reach outside it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// What each colour of a figure stands for.
pub type Legend = [(RGBColor, String)];

/// A page that is being put together.
pub struct Page {
    title: String,
    introduction: String,
    sections: String,
}

impl Page {
    /// Starts a page about `input`, with a paragraph for each line of `introduction`.
    pub fn new(kind: &str, input: &str, introduction: &[String]) -> Self {
        let file = input
            .rsplit(std::path::is_separator)
            .next()
            .unwrap_or(input);
        let mut page = Self {
            title: escaped(&format!("{kind} of {file}")),
            introduction: String::new(),
            sections: String::new(),
        };
        introduction.iter().for_each(|line| page.remark(line));
        page
    }

    /// Adds a paragraph to the introduction.
    pub fn remark(&mut self, text: &str) {
        self.introduction += &format!("<p>{}</p>\n", escaped(text));
    }

    /// Adds a figure.
    pub fn figure(&mut self, title: &str, caption: &str, svg: Svg, legend: &Legend) {
        let entry = |(RGBColor(r, g, b), name): &(RGBColor, String)| {
            format!(
                "<li><i style=\"background:rgb({r},{g},{b})\"></i>{}</li>",
                escaped(name)
            )
        };
        let mut body = svg.markup;
        if !legend.is_empty() {
            body += &format!("<ul>{}</ul>", legend.iter().map(entry).collect::<String>());
        }
        self.section(
            if svg.is_wide { "wide" } else { "half" },
            title,
            caption,
            &body,
        );
    }

    /// Adds a table.
    pub fn table(&mut self, title: &str, caption: &str, heading: &[&str], rows: &[Vec<String>]) {
        let mut body = format!("<table>\n{}", row("th", heading));
        body.extend(rows.iter().map(|cells| row("td", cells)));
        self.section("half", title, caption, &(body + "</table>"));
    }

    /// Writes the page.
    pub fn write(&self, out: Writer) -> io::Result<()> {
        let Self {
            title,
            introduction,
            sections,
        } = self;
        write!(
            out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
             <h1>{title}</h1>\n{introduction}<main>\n{sections}</main>\n</body>\n</html>\n"
        )
    }

    fn section(&mut self, class: &str, title: &str, caption: &str, body: &str) {
        let (title, caption) = (escaped(title), escaped(caption));
        self.sections += &format!(
            "<section class=\"{class}\">\n<header><h2>{title}</h2><p>{caption}</p></header>\n\
             <div>{body}</div>\n</section>\n"
        );
    }
}

fn row(tag: &str, cells: &[impl AsRef<str>]) -> String {
    let cells = cells
        .iter()
        .map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell.as_ref())));
    format!("<tr>{}</tr>\n", cells.collect::<String>())
}

/// `text`, safe to put between tags.
pub fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}
