package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"elicit-hook/internal/text"
)

//go:embed templates/*.html
var templateFiles embed.FS

//go:embed templates/page.css
var styleSheet string

// visibleRowCount is how many rows of a list page.css shows until it is expanded.
const visibleRowCount = 8

// pageData is the data of page.html.
type pageData struct {
	*Report
	Style     template.CSS
	StyleHash string
}

// HTML renders the page. Its Content-Security-Policy allows only its own style sheet.
func (r *Report) HTML() ([]byte, error) {
	templates, err := parseTemplates()
	if err != nil {
		return nil, err
	}
	return r.renderPage(templates)
}

func parseTemplates() (*template.Template, error) {
	return template.New("page.html").Funcs(template.FuncMap{
		"classifyOutcome": classifyOutcome,
		"countAccepted":   func(c Counts) int64 { return c.Outcomes[Accepted] },
		"countRefused":    func(c Counts) int64 { return c.Outcomes[Declined] + c.Outcomes[Cancelled] },
		"countHidden":     func(rowCount int) int { return max(0, rowCount-visibleRowCount) },
		"escapeControls":  text.EscapeControls,
		"formatCount":     formatCount,
		"formatDate":      formatDate,
		"formatNumber":    formatNumber,
		"formatPercent":   formatPercent,
		"formatTime":      formatTime,
		"getToolName":     getToolName,
		"groupDryRuns":    (*Report).groupDryRuns,
		"formatText":      newText,
		"newChart":        newChart,
		"stackOutcomes":   stackOutcomes,
		"stackResponders": stackResponders,
	}).ParseFS(templateFiles, "templates/*.html")
}

func (r *Report) renderPage(templates *template.Template) ([]byte, error) {
	style := strings.ReplaceAll(styleSheet, "\r\n", "\n") // a browser normalizes line endings before it hashes
	hash := sha256.Sum256([]byte(style))
	var page bytes.Buffer
	err := templates.Execute(&page, pageData{r, template.CSS(style), base64.StdEncoding.EncodeToString(hash[:])})
	return page.Bytes(), err
}
