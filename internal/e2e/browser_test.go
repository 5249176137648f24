package e2e_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// browse opens a page in headless Chromium, which can resolve no name.
func (l lab) browse(path string) context.Context {
	l.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, stop := chromedp.NewExecAllocator(l.Context(), options...)
	l.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	l.Cleanup(closeTab)
	if err := chromedp.Do(ctx, chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String())); err != nil {
		l.Fatalf("%v; this test needs Chromium or Chrome, as from `apt-get install chromium`", err)
	}
	return ctx
}

func evaluate[T any](ctx context.Context, l lab, expression string) T {
	l.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	l.check(err)
	return value
}

// wantReadable looks at the page wide and light, and narrow and dark. It saves both into the folder that SCREENSHOTS names, if any.
func (l lab) wantReadable(ctx context.Context, name string) {
	l.Helper()
	backgrounds := map[string]bool{}
	for scheme, width := range map[string]int64{"light": 1100, "dark": 375} {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		l.check(err)
		l.check(chromedp.Do(ctx, chromedp.EmulateViewport(width, 800)))
		backgrounds[evaluate[string](ctx, l, `getComputedStyle(document.body).backgroundColor`)] = true
		if wide := evaluate[int64](ctx, l, `document.documentElement.scrollWidth`); wide > width {
			l.Errorf("the page is %d wide on a screen of %d", wide, width)
		}
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			image, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
			l.check(err)
			l.check(os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), image, 0o600))
		}
	}
	if loaded := evaluate[int](ctx, l, `performance.getEntriesByType("resource").length + document.scripts.length`); len(backgrounds) != 2 || loaded != 0 {
		l.Errorf("the page has the backgrounds %v, and %d scripts or other files", backgrounds, loaded)
	}
}
