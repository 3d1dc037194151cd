//! Charts in SVG.
