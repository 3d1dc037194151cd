//! Chain files, exports, and the questions put to chains.
