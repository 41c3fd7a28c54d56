//! Follows a script's control flow: blocks, lists, pipelines, loops and branches.
//!
//! Here and in `commands` and `programs`, a `follow_` function takes the text on standard input
//! and returns the text on standard output. Either is often [`UNKNOWN`].

use tree_sitter::Node;

use super::lexer::lex;
use super::parser::{ListItem, children, list_items};
use super::reader::{POSITIONAL, Reader};
use super::{MAX_LENGTH, UNKNOWN};

impl Reader {
    pub fn follow_script(&mut self, script: &str, input: &str) -> String {
        if script.len() <= MAX_LENGTH
            && self.spend_on(script)
            && let Some(skeleton) = lex(script, &mut self.word_parts)
        {
            let output = self.follow_skeleton(&skeleton.text, input);
            if skeleton.omits_commands {
                self.add_unknown_effect();
            }
            return output;
        }
        self.give_up();
        String::new()
    }

    pub fn follow_skeleton(&mut self, skeleton: &str, input: &str) -> String {
        let Some(tree) = self.parse(skeleton) else {
            self.give_up();
            return String::new();
        };
        let output = self.follow_block(tree.root_node(), skeleton, input);
        if tree.root_node().has_error() {
            self.add_unknown_effect();
        }
        output
    }

    /// Follows the statements among the children of `block`. The output of several is unknown.
    fn follow_block(&mut self, block: Node, skeleton: &str, input: &str) -> String {
        self.nested(|reader| {
            let mut output = None;
            let mut nodes = children(block).into_iter().peekable();
            while let Some(node) = nodes.next() {
                // Keywords and punctuation have no name in the grammar.
                if !node.is_named() {
                    continue;
                }
                let in_background = nodes.peek().is_some_and(|next| next.kind() == "&");
                let printed = if in_background {
                    reader.set_background_job(true);
                    let was_in_background = std::mem::replace(&mut reader.is_in_background, true);
                    let printed =
                        reader.in_subshell(|reader| reader.follow_list(node, skeleton, input));
                    reader.is_in_background = was_in_background;
                    printed
                } else {
                    reader.follow_list(node, skeleton, input)
                };
                reader.forget_claims_that_may_fail();
                output = match output {
                    None => Some(printed),
                    Some(_) => Some(UNKNOWN.to_owned()),
                };
            }
            output.unwrap_or_default()
        })
    }

    /// Follows one command, or several joined by `&&`, `||` and pipes.
    fn follow_list(&mut self, list: Node, skeleton: &str, input: &str) -> String {
        let items = list_items(list, skeleton);
        let mut output = String::new();
        for (index, item) in items.iter().enumerate() {
            let input = if item.reads_pipe() { &output } else { input };
            if !self.spend_on(input) {
                break;
            }
            if index > 0 && item.operator != "&&" {
                self.forget_claims_that_may_fail();
            }
            let writes_pipe = items.get(index + 1).is_some_and(ListItem::reads_pipe);
            let follow = |reader: &mut Self| reader.follow_list_item(item, skeleton, input);
            output = if item.reads_pipe() || writes_pipe {
                self.in_subshell(follow)
            } else if item.operator == "||" {
                self.in_branch(follow)
            } else {
                follow(self)
            };
        }
        let is_one_pipeline = items.iter().skip(1).all(ListItem::reads_pipe);
        if is_one_pipeline {
            output
        } else {
            UNKNOWN.to_owned()
        }
    }

    /// Follows anything but a simple command.
    pub fn follow_compound(&mut self, node: Node, skeleton: &str, input: &str) -> String {
        let text = |node: Node| &skeleton[node.byte_range()];
        let field = |name: &str| node.child_by_field_name(name);
        match node.kind() {
            "subshell" => {
                return self.in_subshell(|reader| reader.follow_block(node, skeleton, input));
            }
            "compound_statement"
            | "do_group"
            | "variable_assignments"
            | "declaration_command"
            | "ERROR" => return self.follow_block(node, skeleton, input),
            "if_statement"
            | "elif_clause"
            | "else_clause"
            | "case_statement"
            | "case_item"
            | "while_statement"
            | "c_style_for_statement" => {
                self.in_branch(|reader| reader.follow_block(node, skeleton, input));
            }
            "for_statement"
                if let (Some(variable), Some(body)) = (field("variable"), field("body")) =>
            {
                let header = &skeleton[variable.end_byte()..body.start_byte()];
                for value in self.loop_values(header) {
                    self.set_variable(text(variable), &[value]);
                    self.follow_block(body, skeleton, input);
                }
            }
            "function_definition"
                if let (Some(name), Some(body)) = (field("name"), field("body")) =>
            {
                self.functions
                    .insert(text(name).to_owned(), text(body).to_owned());
            }
            "variable_assignment" => self.assign(text(node)),
            "unset_command" => {
                for name in text(node).split_whitespace() {
                    self.forget_variable(name);
                }
            }
            // A test or a `case` pattern, in which only a substitution can have an effect.
            _ => {
                self.expand_unsplit(text(node));
            }
        }
        UNKNOWN.to_owned()
    }

    /// `header` is what lies between the variable of a `for` loop and `do`, such as ` in a b; `.
    fn loop_values(&mut self, header: &str) -> Vec<String> {
        match header.trim().trim_end_matches(';').strip_prefix("in") {
            Some(words) => self.expand_words(words),
            None => self.expand_parameter(POSITIONAL),
        }
    }
}
