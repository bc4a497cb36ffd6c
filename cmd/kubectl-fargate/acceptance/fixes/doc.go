// Package fixes runs the fix of every finding whose fix writes. A case sets up a fault in the lab, pastes the
// commands that the plugin prints, and diagnoses again. Running the cases needs the build tag "lab".
//
// To add a case, add a fixCase to the file of the finding's stage. To run one: -run 'TestFixes/.*/.*/ID'.
package fixes
