package secret

import "slices"

// A Field is what a form says about a value that a person types.
type Field struct {
	Name, Title, Description, Format string
	IsNumeric                        bool
	// MessageParts holds the parts of the request's message that apply to this field, as it is the only one to fill in.
	MessageParts []string
}

// IsSensitive reports whether the field asks for a credential.
func (f Field) IsSensitive() bool {
	if containsWord("date date-time email", f.Format) {
		return false
	}
	class := max(classifyName(f.Name), classifyName(f.Title))
	if class != classNone {
		return !f.hasHarmlessContext(class)
	}
	if isSecurityQuestion(f.Title+" "+f.Description) || slices.ContainsFunc(f.MessageParts, instructsToEnterCredential) {
		return true
	}
	if isMetadataName(f.Name) || isMetadataName(f.Title) {
		return f.isURLWithCredential()
	}
	showsTokenPrefix := matchesAnyEntry(foldASCII(f.Description), hasWordPrefix, "sk- sk_live ghp_ xoxb- glpat- akia")
	return showsTokenPrefix || RequestsCredential(f.Title) || RequestsCredential(f.Description) || slices.ContainsFunc(f.MessageParts, RequestsCredential)
}

// isURLWithCredential finds a URL field that is described as in "the address, including the password".
func (f Field) isURLWithCredential() bool {
	return containsAnyWord("url uri", SplitWords(f.Name)) &&
		containsAnyWord("including includes containing embedded", SplitWords(f.Description)) &&
		RequestsCredential(f.Description)
}

// instructsToEnterCredential reports whether prose tells the user to enter a credential, which overrides the field's name.
func instructsToEnterCredential(prose string) bool {
	return containsAnyWord(getWords("request_verbs"), SplitWords(prose)) && RequestsCredential(prose)
}

// hasHarmlessContext reports whether the field's type, title or description shows that its name is not a credential's.
func (f Field) hasHarmlessContext(class credentialClass) bool {
	if f.IsNumeric && (class == classAmbiguous || class == classToken) {
		return true
	}
	description := SplitWords(f.Description)
	prefix := description[:min(len(description), 3)]
	asksForReference := containsAnyWord("name id arn path", prefix)
	if class != classPassword && asksForReference && !RequestsCredential(f.Description) {
		return true
	}
	isAmbiguous := class == classAmbiguous || containsAnyWord("pin pwd pass pw mnemonic", SplitWords(f.Name+" "+f.Title))
	if !isAmbiguous {
		return false
	}
	isChoice := containsAnyWord("which", prefix)
	isVerb := getWordAt(prefix, 0) == "pin" && containsWord("this the", getWordAt(prefix, 1))
	hasMetadataTitle := isMetadataName(f.Title) && !IsCredentialName(f.Title)
	if isChoice || isVerb || hasMetadataTitle || containsAnyWord(getWords("harmless_context_words"), SplitWords(f.Title)) {
		return true
	}
	return containsAnyWord(getWords("harmless_context_words"), description) && !containsAnyWord(getWords("credential_context_words"), description)
}

// isSecurityQuestion finds the questions by which an account is recovered.
func isSecurityQuestion(prose string) bool {
	words := SplitWords(prose)
	hasAnyWord := func(list string) bool { return containsAnyWord(list, words) }
	isAboutChildhood := hasAnyWord("first childhood") && hasAnyWord("pet teacher")
	isExplicit := hasAnyWord("security secret") && hasAnyWord("question") && hasAnyWord("answer")
	return hasAnyWord("maiden") || isAboutChildhood || isExplicit
}
