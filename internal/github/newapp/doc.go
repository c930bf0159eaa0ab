// Package newapp creates a GitHub App that may manage one scope's runners, through GitHub's manifest flow:
//
//  1. The user's browser posts a manifest to GitHub, from a page that a [Flow] serves on loopback.
//  2. The user confirms it. GitHub creates the App, and sends the browser back with a code.
//  3. [Flow.Create] trades the code for the App's key, which GitHub gives out only once, and saves it.
//  4. The user installs the App on GitHub, and [Flow.AwaitInstallation] waits for that.
//
// A browser on another machine cannot reach the page. It starts from [Flow.PortableLink]
// instead, and the user pastes the address that GitHub sends it back to.
package newapp
