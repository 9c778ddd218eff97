use visword_formats::Format;

use crate::support::*;

#[test]
fn the_leaves_are_the_words_in_every_syntax() {
    let [inner, first, second] = ["9 ", "1 ", "200 "].map(|byte| byte.repeat(32));
    let nodes = [(1, &inner), (3, &second), (2, &first)];
    let yaml = |prefix: &str| {
        let node = |(id, bytes)| {
            format!(
                "      - {{ nodeId:{id}, parentId:0, weight:0.,\n          descriptor:\"{prefix}{bytes}\" }}\n"
            )
        };
        format!(
            "%YAML:1.0\n---\nvocabulary:\n   k: 2\n   L: 2\n   scoringType: 0\n   weightingType: 0\n   nodes:\n{}   \
             words:\n      - {{ wordId:1, nodeId:3 }}\n      - {{ wordId:0, nodeId:2 }}\n",
            nodes.map(node).concat()
        )
    };
    let xml_node =
        |(id, bytes)| format!("<_><nodeId>{id}</nodeId><descriptor>\"{bytes}\"</descriptor></_>");
    let xml = format!(
        "<opencv_storage><vocabulary><scoringType>0</scoringType><weightingType>0</weightingType>\
         <nodes>{}</nodes><words><_><wordId>0</wordId><nodeId>2</nodeId></_>\
         <_><wordId>1</wordId><nodeId>3</nodeId></_></words></vocabulary></opencv_storage>",
        nodes.map(xml_node).concat()
    );
    let text = format!("2 2  0 0\n0 0 {inner} 0\n1 1 {first} 0.5\n1 1 {second} 2\n");
    let bits = format!("2 1 0 0\n0 1 {} 1\n0 1 {} 1", "00000001".repeat(32), "11001000".repeat(32));
    for file in [yaml(""), yaml("dbw3 0 32 "), xml, text.clone(), bits] {
        let upload = read(&file);
        assert_eq!(rows(&upload), [[1.0; 32], [200.0; 32]], "{file}");
        assert!(
            upload.format == Format::Dbow2 && upload.format.holds_bits(upload.descriptors.shape())
        );
    }
    assert_refused(&text[..text.len() - 30], "line 4");
    assert_refused(yaml("").split("   words").next().unwrap(), "truncated");
}
