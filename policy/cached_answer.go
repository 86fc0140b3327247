package policy

import (
	"cmp"
	"errors"
	"fmt"

	"elicit-hook/internal/digest"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/text"
	"elicit-hook/rules"
)

// lookupAnswer returns the cached answer to the same question, or else an ask. The cache key, unless
// it is nil, is where the person's answer is to be stored.
func (e *evaluator) lookupAnswer(effects effectSet, subjects []*rules.Subject) (Answer, *CacheKey) {
	ruleRef := effects.cacheLookups[0].ruleRef
	requestForm := subjects[0].Request.Form()
	if requestForm == nil {
		e.explanation.addReason(CodeNotRemembered, "nothing is remembered from a URL request")
		return newDialogAnswer(ruleRef), nil
	}
	cacheKey, err := e.buildCacheKey(effects.cacheLookups, subjects)
	if err != nil {
		e.explanation.addProblem(getErrorCode(err, CodeNotRemembered), "%v", err)
		return newDialogAnswer(ruleRef), nil
	}
	cached := e.env.Backend.LookupAnswer(*cacheKey)
	if cached == nil {
		return newDialogAnswer(ruleRef), cacheKey
	}
	content, err := e.validateCachedAnswer(cached, requestForm, effects.cacheLookups)
	if err != nil {
		e.explanation.addProblem(getErrorCode(err, CodeNotRemembered), "%v", err)
		return newDialogAnswer(ruleRef), cacheKey
	}
	e.explanation.addReason("", "repeats the answer in record %d", cached.Seq)
	return Answer{Action: mcp.Accept, Content: content, By: ByMemory, RuleRef: ruleRef}, cacheKey
}

// buildCacheKey identifies the question, which must be the same one whichever call raised it.
func (e *evaluator) buildCacheKey(cacheLookups []ruleEffect, subjects []*rules.Subject) (*CacheKey, error) {
	ruleRef := cacheLookups[0].ruleRef
	rule := ruleRef.Rule
	request := subjects[0].Request
	if request.IsSensitive() {
		field := text.Quote(request.Form().FindSensitiveField())
		return nil, fmt.Errorf("%s will not remember the answer, as the field %s is sensitive: it looks like a credential", ruleRef, field)
	}
	if rule.RememberBy == nil && (len(subjects) > 1 || subjects[0].Call == nil) {
		return nil, fmt.Errorf("%s cannot remember: without remember_by it needs exactly one open tool call", ruleRef)
	}
	differenceErr := fmt.Errorf("%s cannot remember: the %d open calls make it different questions", ruleRef, len(subjects))
	var question string
	for _, subject := range subjects {
		effect, _ := findFirstForSubject(cacheLookups, subject)
		if effect.ruleRef != ruleRef {
			return nil, differenceErr
		}
		questionKey, err := rule.ComputeQuestionKey(subject, effect.match, &e.trustedContext)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ruleRef, err)
		}
		if question != "" && questionKey != question {
			return nil, differenceErr
		}
		question = questionKey
	}
	return &CacheKey{
		Key:         digest.HashKey(ruleRef.Key(), request.Server, cmp.Or(request.MainCheckoutDir, request.ProjectDir), question),
		WorktreeKey: digest.HashKey(ruleRef.WorktreeKey(), request.Server, request.ProjectDir, question),
		Rule:        rule.Name,
		Source:      ruleRef.RuleFile.Path,
		Digest:      rule.ComputeDigest(),
		TTL:         rule.Remember.TTL,
	}, nil
}

// validateCachedAnswer returns a cached answer, if it is still valid and no limit is reached.
func (e *evaluator) validateCachedAnswer(cached *CachedAnswer, requestForm *form.Form, cacheLookups []ruleEffect) (form.Content, error) {
	content, err := requestForm.Revalidate(cached.Content)
	if err == nil {
		err = cacheLookups[0].ruleRef.Rule.CheckOmittedDefaults(requestForm, content)
	}
	if err == nil && requestForm.HashLabels(content) != cached.LabelDigest {
		err = errors.New("the option that was picked has another label now")
	}
	if err == nil && cached.AttributeDigest != "" && requestForm.HashAttributes(content) != cached.AttributeDigest {
		err = errors.New("the form's fields, titles, descriptions or defaults have changed")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: the remembered answer does not fit: %w", cacheLookups[0].ruleRef, err)
	}
	for _, ruleRef := range listRuleRefs(cacheLookups) {
		if err := e.checkLimit(ruleRef); err != nil {
			return nil, fmt.Errorf("%s: %w", ruleRef, err)
		}
	}
	return content, nil
}
