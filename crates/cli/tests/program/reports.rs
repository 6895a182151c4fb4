//! The HTML reports.

use crate::run::{Folder, PLAIN, lines, noise};

#[track_caller]
fn page(text: impl AsRef<[u8]>, command: &str) -> String {
    let folder = Folder::with("a", text);
    folder.json(&format!("{command} a --report page"));
    let page = folder.text("page");
    let (before, image) = page.split_once("base64,").unwrap();
    let markup = before.to_owned() + image.split_once('"').unwrap().1;
    assert!(!markup.contains("NaN") && !markup.contains("<script"));
    assert_eq!(
        markup.matches("http").count(),
        markup.matches("http://www.w3.org/2000/svg").count() + 1
    );
    page
}

fn titles(page: &str) -> Vec<&str> {
    page.split("<h2>")
        .skip(1)
        .map(|rest| rest.split('<').next().unwrap())
        .collect()
}

#[test]
fn a_pca_has_every_figure() {
    let expected = [
        "The data",
        "Scree plot",
        "Running total",
        "Scores",
        "PC1 against PC3",
        "Loadings",
        "Table of variances",
        "Table of loadings",
        "First left singular vector",
        "First right singular vector",
        "Biplot",
        "Correlations of the variables",
        "Outliers",
        "The most unusual rows",
        "Scores in three dimensions",
        "The same from the side",
    ];
    let page = page(PLAIN, "pca --scale");
    assert_eq!(titles(&page), expected);
    assert!(page.contains("\nNorth\n</text>") && page.contains("\nmass\n</text>"));
}

#[test]
fn an_imputation_shows_its_gaps_and_history() {
    let cell = |i, j| {
        if (i + j) % 9 == 4 {
            "NA".into()
        } else {
            (noise(i, 9) + 0.3 * noise(i, j)).to_string()
        }
    };
    let page = page(lines(60, 4, cell), "impute -o b");
    assert_eq!(
        titles(&page)[..5],
        [
            "Where the gaps were",
            "Gaps by column",
            "Filled against observed values",
            "Error history",
            "Methods tried"
        ]
    );
}

#[test]
fn names_stay_text() {
    let name = "</text></svg><script>&";
    let text = PLAIN
        .replace("mass", name)
        .replace("North", name)
        .replace("site", "<b>")
        .replace(",12,", ",,");
    for command in ["pca --color-by <b> --missing drop", "impute -o b"] {
        let page = page(&text, command);
        assert!(
            page.contains("&lt;/text&gt;&lt;/svg&gt;&lt;script&gt;&amp;") && !page.contains("<b>")
        );
    }
}

#[test]
fn groups_are_named_values_or_ranges_and_are_not_analysed() {
    let cell = |i: usize, j| match j {
        0 => ["oak", "elm", "NA"][i % 3].to_string(),
        1 => i.to_string(),
        _ => noise(i, j).to_string(),
    };
    let text = format!("tree,age,x,y\n{}", lines(50, 4, cell));
    let by_tree = page(&text, "pca --color-by tree");
    assert!(
        ["</i>elm<", "</i>oak<", "</i>no value<"]
            .iter()
            .all(|entry| by_tree.contains(entry))
    );
    let by_age = page(&text, "pca --color-by age");
    assert!(
        ["</i>0 to 9<", "</i>40 to 49<", "age (groups)"]
            .iter()
            .all(|entry| by_age.contains(entry))
    );
}

#[test]
fn a_long_or_wide_table_gives_a_small_page_that_still_finds_its_outlier() {
    let cell = |i, j| {
        if (i, j) == (43_210, 1) {
            50.0
        } else {
            noise(i, j) + noise(i, 9)
        }
    };
    let long = page(lines(60_000, 4, cell), "pca");
    assert!(long.contains("</th></tr>\n<tr><td>row 43211</td>"));
    let wide = page(lines(150, 900, noise), "pca --scale");
    assert!(long.len() < 1_500_000 && wide.len() < 1_000_000);
}

#[test]
fn the_smallest_and_most_extreme_tables_can_be_drawn() {
    for text in [
        "x\n1\n2\n",
        "x,y\n1,2\n3,5\n",
        "x,y,z\n1,2,3\n2,4,6\n4,8,12\n5,10,15\n",
        "x,y,z\n1,7,3\n2,7,1\n4,7,4\n5,7,9\n",
        "x,y\n1e150,2e150\n3e150,1e150\n-1e150,4e150\n",
        "x,y\n1e-150,2e-150\n3e-150,1e-150\n-1e-150,4e-150\n",
        "x,y\n1e-200,2e-200\n3e-200,1e-200\n-1e-200,4e-200\n",
    ] {
        assert!(titles(&page(text, "pca")).contains(&"Scree plot"), "{text}");
    }
}

#[test]
fn long_names_in_wide_letters_leave_room_for_the_heat_map() {
    let names = lines(1, 8, |_, j| format!("{}{j}", "深".repeat(30)));
    let page = page(names + &lines(5, 8, noise), "pca");
    let (_, image) = page.split_once("<image ").unwrap();
    let (_, height) = image.split_once("height=\"").unwrap();
    let height: u32 = height.split('"').next().unwrap().parse().unwrap();
    assert!(height >= 100, "{height}");
}

#[test]
fn every_dot_has_a_tooltip_and_dates_mark_the_axis() {
    let cell = |i: usize, j| match j {
        0 => format!("2024-{:02}-{:02}", 1 + i / 20, 1 + i % 20),
        1 => ["oak", "<elm>"][i % 2].into(),
        _ => (noise(i, j) + noise(i, 9)).to_string(),
    };
    let folder = Folder::with("a", format!("day,tree,w,x,y,<z>\n{}", lines(40, 6, cell)));
    for command in [
        "pca a --components 2 --rotate varimax --color-by tree --save model",
        "project model a --color-by tree",
        "regress a --response <z> --categories tree",
    ] {
        folder.json(&format!("{command} --report page"));
        let page = folder.text("page");
        assert_eq!(
            page.matches("<circle ").count(),
            page.matches("</title></circle>").count()
        );
        assert!(page.contains("<title>2024-02-20") && page.contains("\n2024-01-01\n</text>"));
        assert!(
            !["<elm>", "<z>", "NaN", "<script"]
                .iter()
                .any(|text| page.contains(text))
        );
        assert_eq!(
            page.contains("An ellipse holds"),
            !command.starts_with("regress")
        );
    }
}
