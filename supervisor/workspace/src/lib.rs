//! Checkpoint trees and three-way merges.
